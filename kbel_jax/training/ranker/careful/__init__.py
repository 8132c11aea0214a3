"""The stages of the default recipe that train the cross-encoder of `--careful`."""
