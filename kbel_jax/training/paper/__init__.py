"""The paper's recipe: a bi-encoder, and then a cross-encoder on its candidates."""
