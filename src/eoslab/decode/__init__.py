"""Stage 4: search, stop rules and hidden states, for either back end."""
