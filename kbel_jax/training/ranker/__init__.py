"""Training the evidence ranker: on source KBs for the default model, or on a user's few labels."""
