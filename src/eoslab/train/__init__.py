"""From a run's spec and its data to weights."""
