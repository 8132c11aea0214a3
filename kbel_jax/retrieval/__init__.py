"""Mentions to candidates."""
