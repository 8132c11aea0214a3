"""Text to spans: where it mentions the KB's names."""
