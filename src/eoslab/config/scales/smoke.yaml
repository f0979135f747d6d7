seeds: [1]
dyck:
  depths: [4]
  train_size: 320
  valid_size: 32
  test_size: 32
scan:
  cutoffs: [22]
  <<: &tiny
    held_out_max: 40
    test_size: 40
    fertility: {steps: 30, restarts: 1}
    model_options: {lstm: {preset: tiny_lstm}, transformer: {preset: tiny_transformer}}
translation:
  <<: *tiny
  cutoffs: [10]
  sample: 600
  model_options: {lstm: {preset: tiny_attention_lstm}, transformer: {preset: tiny_transformer}}
each_dataset: *tiny
