"""Stage 5: metrics, from saved outputs and weights."""
