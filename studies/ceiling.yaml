# Does any model or position scheme count out a long clause, where the LSTM only loops? Reduced recipes.
# The comparison: exact match where the model must move on, under the oracle, against the LSTM's.
experiments: [scan]
scan:
  cutoffs: [22]
  models: [decoder_none, decoder_sinusoidal, decoder_learned, decoder_rotary, decoder_alibi, decoder_relative,
           small_universal]
