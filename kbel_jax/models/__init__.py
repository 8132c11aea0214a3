"""Token arrays to vectors and scores."""
