"""Kazemnejad et al. (2023), on positional encodings and length generalisation."""
