seeds: [1]
dyck:
  depths: [4]
  seeds: [1, 2, 3, 4, 5]
scan:
  fertility: &fertility {counts: any}
  cutoffs: [22, 26]
  model_options: {lstm: {preset: small_lstm}, transformer: {preset: small_transformer}}
translation:
  cutoffs: [10]
  test_size: 2000
  model_options: {lstm: {preset: small_attention_lstm}, transformer: {preset: brief_transformer}}
each_dataset:
  fertility: *fertility
  model_options: {lstm: {preset: small_lstm}, transformer: {preset: small_transformer}}
