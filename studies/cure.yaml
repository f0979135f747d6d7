# Does a weight of 0.1 on EOS keep length extrapolation, in the paper's LSTMs? cure-development.yaml chose that one
# recipe, and nothing is tuned here. The record has the plain models, so use the target `unpublished`.
scale: paper
experiments: [scan, dyck]
scan:
  seeds: [1, 2, 3, 4, 5, 6, 7, 8]
  conditions: [eos]
  stops: [eos, corrected_eos, oracle]
  analyses: []
  models: [lstm, lstm_light_eos]
  model_options: {lstm_light_eos: {preset: lstm, eos_weight: 0.1}}
dyck:
  seeds: [11, 12, 13, 14, 15, 16, 17, 18, 19, 20]
  depths: [4]
  conditions: [eos]
  models: [lstm_unedited, lstm_light_eos]
  model_options: {lstm_unedited: {weights_of: lstm}, lstm_light_eos: {eos_weight: 0.1}}
comparisons:
  A light EOS helps the LSTM on long SCAN commands, by its own EOS: &helps
    {experiment: scan, first: {model: lstm_light_eos}, second: {model: lstm}, where: {stop: eos, domain: ood},
     question: "Does a weight of 0.1 on EOS help on long examples?"}
  A light EOS helps the LSTM on long SCAN commands, under the oracle: {<<: *helps, where: {stop: oracle, domain: ood}}
  A light EOS helps on long Dyck strings:
    {<<: *helps, experiment: dyck, second: {model: lstm_unedited}, where: {domain: ood}}
  # These were added with scores by the uncorrected EOS known, before any of these runs was decoded with the correction.
  Correcting EOS helps the LSTM on short SCAN commands: &mends
    {experiment: scan, first: {stop: corrected_eos}, second: {stop: eos},
     where: {model: lstm_light_eos, domain: id}, question: "Does correcting EOS remove the cost on short examples?"}
  A light, corrected EOS helps the LSTM on long SCAN commands: &remains
    {experiment: scan, first: {model: lstm_light_eos, stop: corrected_eos},
     second: {model: lstm, stop: eos}, where: {domain: ood},
     question: "With EOS corrected, does the gain on long examples remain?"}
