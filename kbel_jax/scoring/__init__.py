"""Candidates to probabilities."""
