smoke:
  dyck: {depths: [4], train_size: 320, valid_size: 32, test_size: 32}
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
quick:
  dyck: {depths: [4], seeds: [1, 2, 3, 4, 5], remedies: true}
  scan:
    fertility: {counts: any}
    cutoffs: [22, 26]
    model_options: {lstm: {preset: small_lstm}, transformer: {preset: small_transformer}}
  translation:
    cutoffs: [10]
    test_size: 2000
    model_options: {lstm: {preset: small_attention_lstm}, transformer: {preset: brief_transformer}}
paper:
  dyck: {depths: [4, 6, 8]}
  scan:
    fertility: {counts: any}
    cutoffs: [22, 24, 25, 26, 27, 28, 30, 32, 33, 36, 40]
    model_options: &scan_models {lstm: {preset: scan_lstm}, transformer: {preset: scan_transformer}}
  translation:
    fertility: {counts: any}
    corpus: europarl
    cutoffs: [10, 15, 25]
    max_length: 100
    model_options: {lstm: {preset: translation_lstm}, transformer: {preset: translation_transformer}}
  each_dataset:
    model_options: *scan_models
