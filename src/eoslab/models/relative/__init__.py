"""The encoder-decoder Transformer with relative positions."""
