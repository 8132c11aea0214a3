"""Files to records, streaming. Input is checked here, so that inner code can trust its records."""
