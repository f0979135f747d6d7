# Does the ceiling at cutoff 22 appear when the template is new, but no length is?
experiments: [scan]
scan:
  cutoffs: [22]
  hold_out: VERB opposite SIDE thrice  # or VERB SIDE thrice
  models: [small_lstm]
  stops: [eos, oracle]
  analyses: [looping]
