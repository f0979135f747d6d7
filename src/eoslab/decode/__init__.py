"""Search, stop rules and hidden states, for any kind of model."""
