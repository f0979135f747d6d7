"""A folder for each paper, as a client of the core. `core/papers.py` says what a folder may hold."""
