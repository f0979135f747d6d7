# The defaults of each scale. A paper's scales.yaml adds those of its own experiments.
smoke:
  seeds: [1]
  each_dataset:
    held_out_max: 40
    test_size: 40
    fertility: {steps: 30, restarts: 1}
    model_options: {lstm: {preset: tiny_lstm}, transformer: {preset: tiny_transformer}}
quick:
  seeds: [1]
  each_dataset:
    fertility: {counts: any}
    model_options: {lstm: {preset: small_lstm}, transformer: {preset: small_transformer}}
paper:
  seeds: [1, 2, 3, 4, 5]
  each_dataset:
    fertility: {counts: any}
