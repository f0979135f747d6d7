"""The networks, each with the code for one training step."""
