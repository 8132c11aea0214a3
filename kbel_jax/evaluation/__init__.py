"""Links and labels to metrics."""
