# The SCAN Transformer on a recipe that a CPU can finish. See docs/published.md.
experiments: [scan]
scan:
  models: [transformer]
  cutoffs: [22, 26, 33]
  model_options:
    transformer: {preset: long_transformer}
