"""A folder for each family of model, with its settings, its network and its fused twin."""
