"""Stage 2: generated and read data, tokenised and split by length."""
