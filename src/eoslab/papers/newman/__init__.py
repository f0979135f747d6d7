"""Newman, Hewitt, Liang and Manning (2020), *The EOS Decision and Length Extrapolation*."""
