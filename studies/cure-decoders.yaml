# The recipe of cure.yaml in two decoders, at reduced recipes. The record has their plain runs, from positions.yaml
# and count.yaml, so use the target `unpublished`.
experiments: [scan, count]
seeds: [11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30]
scan:
  cutoffs: [25]
  conditions: [eos]
  stops: [eos, corrected_eos, oracle]
  analyses: []
  models: [decoder_rotary, rotary_light_eos, decoder_linear_rnn, linear_rnn_light_eos]
  model_options:
    rotary_light_eos: {preset: decoder_rotary, eos_weight: 0.1}
    linear_rnn_light_eos: {preset: decoder_linear_rnn, eos_weight: 0.1}
datasets:
  count:
    title: Count
    task: count
    train_lengths: [1, 20]
    tests: {long: {lengths: [21, 30]}}
    watch: false
    conditions: [eos]
    stops: [eos, corrected_eos, oracle]
    models: [rotary, rotary_light_eos, linear_rnn, linear_rnn_light_eos]
    model_options:
      rotary: {preset: decoder_rotary, steps: 1500}
      rotary_light_eos: {preset: rotary, eos_weight: 0.1}
      linear_rnn: {preset: decoder_linear_rnn, steps: 1500}
      linear_rnn_light_eos: {preset: linear_rnn, eos_weight: 0.1}
comparisons:
  A light EOS helps the rotary decoder on long SCAN commands, by its own EOS: &helps
    {experiment: scan, first: {model: rotary_light_eos}, second: {model: decoder_rotary},
     where: {stop: eos, domain: ood}, question: "Does a weight of 0.1 on EOS help on long examples?"}
  A light EOS helps the rotary decoder on long SCAN commands, under the oracle:
    {<<: *helps, first: {model: rotary_light_eos}, second: {model: decoder_rotary},
     where: {stop: oracle, domain: ood}}
  A light EOS helps the linear RNN on long SCAN commands, by its own EOS:
    {<<: *helps, first: {model: linear_rnn_light_eos}, second: {model: decoder_linear_rnn},
     where: {stop: eos, domain: ood}}
  A light EOS helps the linear RNN on long SCAN commands, under the oracle:
    {<<: *helps, first: {model: linear_rnn_light_eos}, second: {model: decoder_linear_rnn},
     where: {stop: oracle, domain: ood}}
  A light EOS helps the rotary decoder on long counts, by its own EOS:
    {<<: *helps, experiment: count, first: {model: rotary_light_eos}, second: {model: rotary},
     where: {stop: eos, domain: long}}
  A light EOS helps the rotary decoder on long counts, under the oracle:
    {<<: *helps, experiment: count, first: {model: rotary_light_eos}, second: {model: rotary},
     where: {stop: oracle, domain: long}}
  A light EOS helps the linear RNN on long counts, by its own EOS:
    {<<: *helps, experiment: count, first: {model: linear_rnn_light_eos}, second: {model: linear_rnn},
     where: {stop: eos, domain: long}}
  A light EOS helps the linear RNN on long counts, under the oracle:
    {<<: *helps, experiment: count, first: {model: linear_rnn_light_eos}, second: {model: linear_rnn},
     where: {stop: oracle, domain: long}}
  # These were added with scores by the uncorrected EOS known, before any of these runs was decoded with the correction.
  Correcting EOS helps the rotary decoder on short SCAN commands: &mends
    {experiment: scan, first: {stop: corrected_eos}, second: {stop: eos},
     where: {model: rotary_light_eos, domain: id}, question: "Does correcting EOS remove the cost on short examples?"}
  A light, corrected EOS helps the rotary decoder on long SCAN commands: &remains
    {experiment: scan, first: {model: rotary_light_eos, stop: corrected_eos},
     second: {model: decoder_rotary, stop: eos}, where: {domain: ood},
     question: "With EOS corrected, does the gain on long examples remain?"}
  Correcting EOS helps the linear RNN on short SCAN commands:
    {<<: *mends, experiment: scan, first: {stop: corrected_eos}, second: {stop: eos},
     where: {model: linear_rnn_light_eos, domain: id}}
  A light, corrected EOS helps the linear RNN on long SCAN commands:
    {<<: *remains, experiment: scan, first: {model: linear_rnn_light_eos, stop: corrected_eos},
     second: {model: decoder_linear_rnn, stop: eos}, where: {domain: ood}}
  Correcting EOS helps the rotary decoder on short counts:
    {<<: *mends, experiment: count, first: {stop: corrected_eos}, second: {stop: eos},
     where: {model: rotary_light_eos, domain: id}}
  A light, corrected EOS helps the rotary decoder on long counts:
    {<<: *remains, experiment: count, first: {model: rotary_light_eos, stop: corrected_eos},
     second: {model: rotary, stop: eos}, where: {domain: long}}
  Correcting EOS helps the linear RNN on short counts:
    {<<: *mends, experiment: count, first: {stop: corrected_eos}, second: {stop: eos},
     where: {model: linear_rnn_light_eos, domain: id}}
  A light, corrected EOS helps the linear RNN on long counts:
    {<<: *remains, experiment: count, first: {model: linear_rnn_light_eos, stop: corrected_eos},
     second: {model: linear_rnn, stop: eos}, where: {domain: long}}
