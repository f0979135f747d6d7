# Does EOS still matter once positions are done well? Six schemes against both conditions, on a reduced recipe.
# The comparison: exact match on long commands, -EOS+Oracle against +EOS+Oracle, paired by seed for each scheme.
experiments: [scan]
seeds: [1, 2, 3]
scan:
  cutoffs: [25]
  models: [decoder_none, decoder_sinusoidal, decoder_learned, decoder_rotary, decoder_alibi, decoder_relative]
  model_options:
    decoder_none: {preset: small_decoder, positions: none}
    decoder_sinusoidal: {preset: small_decoder, positions: sinusoidal}
    decoder_learned: {preset: small_decoder, positions: learned}
    decoder_rotary: {preset: small_decoder, positions: rotary}
    decoder_alibi: {preset: small_decoder, positions: alibi}
    decoder_relative: {preset: small_decoder, positions: relative}
