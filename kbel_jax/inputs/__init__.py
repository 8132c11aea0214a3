"""Records to token arrays. Training, indexing and linking share this code."""
