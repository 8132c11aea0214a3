"""One job on several hosts that share a file system."""
