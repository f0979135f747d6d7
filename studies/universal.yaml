# A reduced form of the model of Csordás et al. (2021). For their recipe, use the model relative_universal.
# The comparison: exact match on long commands, -EOS+Oracle against +EOS+Oracle, paired by seed at each cutoff.
experiments: [scan]
seeds: [1, 2, 3]
scan:
  cutoffs: [22, 26]
  models: [small_universal]
