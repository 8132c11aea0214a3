"""Entry points for training jobs. Each parses flags and calls `kbel_jax`."""
