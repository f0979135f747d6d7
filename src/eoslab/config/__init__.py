"""Stage 1: one validated config, expanded into run specs."""
