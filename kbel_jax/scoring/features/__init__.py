"""The evidence ranker's features."""
