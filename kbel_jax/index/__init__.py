"""Entities and vectors to candidates."""
