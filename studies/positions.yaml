# Does EOS still matter once positions are done well? Six schemes against both conditions, on a reduced recipe.
# The comparison: exact match on long commands, -EOS+Oracle against +EOS+Oracle, paired by seed for each scheme.
experiments: [scan]
seeds: [1, 2, 3]
scan:
  cutoffs: [25]
  models: [decoder_none, decoder_sinusoidal, decoder_learned, decoder_rotary, decoder_alibi, decoder_relative]
