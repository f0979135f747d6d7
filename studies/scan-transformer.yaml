# The SCAN Transformer at the paper's recipe, for Table 4. About half a core-hour a model.
# The comparison: exact match on long commands, -EOS+Oracle against +EOS+Oracle, paired by seed at each cutoff.
scale: paper
experiments: [scan]
scan:
  models: [transformer]
