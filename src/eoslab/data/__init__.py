"""Generated and read data, tokenised and split by length."""
