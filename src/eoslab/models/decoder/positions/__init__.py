"""Position schemes, one to a file. docs/extending.md describes their methods."""
