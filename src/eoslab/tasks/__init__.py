"""Generated corpora, one to a file."""
