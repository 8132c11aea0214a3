"""Mentions to links: retrieve, rerank, decide."""
