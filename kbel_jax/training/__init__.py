"""From labelled corpora to a model folder: data, one loop for every model, and checkpoints."""
