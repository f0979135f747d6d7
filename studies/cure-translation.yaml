# The recipe of cure.yaml in the reduced models of multi30k.yaml. Give the file with --config 'translation={corpus: FILE}'.
# The plain models are trained again, since their earlier records lack the scores that give BLEU's test error.
experiments: [translation]
seeds: [1, 2, 3, 4, 5]
translation:
  name: multi30k
  origin: Multi30k (Elliott et al., 2016), multi30k/dataset at a3d2e0d
  cutoffs: [10]
  conditions: [eos]
  stops: [eos, corrected_eos, oracle]
  analyses: []
  models: [lstm_retrained, lstm_light_eos, transformer_retrained, transformer_light_eos]
  model_options:
    lstm_retrained: {preset: medium_attention_lstm}
    lstm_light_eos: {preset: medium_attention_lstm, eos_weight: 0.1}
    transformer_retrained: {preset: medium_transformer}
    transformer_light_eos: {preset: medium_transformer, eos_weight: 0.1}
comparisons:
  A light EOS helps the LSTM on long sentences, by its own EOS: &helps
    {experiment: translation, first: {model: lstm_light_eos}, second: {model: lstm_retrained},
     where: {stop: eos, domain: ood}, question: "Does a weight of 0.1 on EOS help on long examples?"}
  A light EOS helps the LSTM on long sentences, under the oracle:
    {<<: *helps, first: {model: lstm_light_eos}, second: {model: lstm_retrained},
     where: {stop: oracle, domain: ood}}
  A light EOS helps the Transformer on long sentences, by its own EOS:
    {<<: *helps, first: {model: transformer_light_eos}, second: {model: transformer_retrained},
     where: {stop: eos, domain: ood}}
  A light EOS helps the Transformer on long sentences, under the oracle:
    {<<: *helps, first: {model: transformer_light_eos}, second: {model: transformer_retrained},
     where: {stop: oracle, domain: ood}}
  # These were added with scores by the uncorrected EOS known, before any of these runs was decoded with the correction.
  Correcting EOS helps the LSTM on short sentences: &mends
    {experiment: translation, first: {stop: corrected_eos}, second: {stop: eos},
     where: {model: lstm_light_eos, domain: id}, question: "Does correcting EOS remove the cost on short examples?"}
  A light, corrected EOS helps the LSTM on long sentences: &remains
    {experiment: translation, first: {model: lstm_light_eos, stop: corrected_eos},
     second: {model: lstm_retrained, stop: eos}, where: {domain: ood},
     question: "With EOS corrected, does the gain on long examples remain?"}
  Correcting EOS helps the Transformer on short sentences:
    {<<: *mends, experiment: translation, first: {stop: corrected_eos}, second: {stop: eos},
     where: {model: transformer_light_eos, domain: id}}
  A light, corrected EOS helps the Transformer on long sentences:
    {<<: *remains, experiment: translation, first: {model: transformer_light_eos, stop: corrected_eos},
     second: {model: transformer_retrained, stop: eos}, where: {domain: ood}}
