# Which way of training EOS keeps length extrapolation? This is for choosing recipes, with test scores in view, so
# it confirms nothing. Reduced recipe. Confirming runs need other seeds.
experiments: [scan]
seeds: [201, 202, 203, 204, 205]
scan:
  cutoffs: [30]
  conditions: [eos]
  stops: [eos, corrected_eos, oracle]
  analyses: []
  models: [lstm, from_40, from_60, from_80, weight_10, weight_30, from_60_weight_30, weight_5,
           from_40_weight_10]
  baseline: lstm
  model_options:
    from_40: {preset: lstm, eos_from: 0.4}
    from_60: {preset: lstm, eos_from: 0.6}
    from_80: {preset: lstm, eos_from: 0.8}
    weight_10: {preset: lstm, eos_weight: 0.1}
    weight_30: {preset: lstm, eos_weight: 0.3}
    from_60_weight_30: {preset: lstm, eos_from: 0.6, eos_weight: 0.3}
    weight_5: {preset: lstm, eos_weight: 0.05}
    from_40_weight_10: {preset: lstm, eos_from: 0.4, eos_weight: 0.1}
