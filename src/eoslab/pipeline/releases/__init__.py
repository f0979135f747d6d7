"""How earlier releases named their folders. `pipeline/adopt.py` gives those their present names."""
