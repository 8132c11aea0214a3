"""Links and labels to metrics and reports."""
