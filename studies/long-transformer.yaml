# The SCAN Transformer on a reduced recipe of a few minutes. See docs/published.md.
experiments: [scan]
scan:
  models: [long_transformer]
  cutoffs: [22, 26, 33]
