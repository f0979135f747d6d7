"""Each kind of model: its settings, and which engine in `eoslab.models` runs it."""
