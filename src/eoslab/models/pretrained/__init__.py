"""Hugging Face models to fine-tune."""
