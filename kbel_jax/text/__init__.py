"""Strings to words, numbers and keys, in any script. Indexes store the keys, so a change here needs a new format."""
