"""Linked documents to JSON, tables and the terminal."""
