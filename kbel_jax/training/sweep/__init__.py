"""A table of the paper: every row under every seed, with one retriever and one set of candidates (paper, 5.2 and 6)."""
