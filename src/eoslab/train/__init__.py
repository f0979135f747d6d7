"""Stage 3: one resumable training loop for every model."""
