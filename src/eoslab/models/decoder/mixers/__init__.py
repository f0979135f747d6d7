"""Sequence mixers, one to a file. docs/extending.md describes their arguments."""
