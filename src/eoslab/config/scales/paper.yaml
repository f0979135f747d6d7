seeds: [1, 2, 3, 4, 5]
dyck:
  depths: [4, 6, 8]
scan:
  fertility: &fertility {counts: any}
  cutoffs: [22, 24, 25, 26, 27, 28, 30, 32, 33, 36, 40]
  model_options: {lstm: {preset: scan_lstm}, transformer: {preset: scan_transformer}}
translation:
  fertility: *fertility
  corpus: europarl
  cutoffs: [10, 15, 25]
  max_length: 100
  model_options: {lstm: {preset: translation_lstm}, transformer: {preset: translation_transformer}}
each_dataset:
  fertility: *fertility
  model_options: {lstm: {preset: scan_lstm}, transformer: {preset: scan_transformer}}
