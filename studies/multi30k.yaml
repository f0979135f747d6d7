# Translation on real text that a CPU can learn. Give the file with --config 'translation={corpus: FILE}'.
experiments: [translation]
translation:
  name: multi30k
  origin: Multi30k (Elliott et al., 2016), multi30k/dataset at a3d2e0d
  cutoffs: [10, 15]
  model_options:
    lstm: {preset: medium_attention_lstm}
    transformer: {preset: medium_transformer}
