"""The decoder-only model, which is built from a position scheme and a sequence mixer."""
