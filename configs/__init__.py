"""One Python file for each experiment."""
