"""Reports for a person to check links in."""
