# Positive controls for the suites: results that are known from other work. Reduced recipes.
# An LSTM should make no error on flip-flop's sparse test (Liu et al., 2023). On parity, the signed delta rule should
# reach six times its training length, and the unsigned one should stay near chance (Grazzi et al., 2025).
# An RNN should solve cycle navigation (Delétang et al., 2023). It needs four times the steps of the suite `chomsky`,
# which were chosen on long validation examples with seeds 101 and 102.
experiments: [control_flip_flop, control_parity, control_cycle]
seeds: [1, 2, 3]
datasets:
  control_flip_flop:
    title: "Control: flip-flop"
    task: flip_flop
    train_lengths: [256, 256]
    tests:
      sparse: {lengths: [256, 256], size: 1000, task_options: {ignore: 0.98}}
      dense: {lengths: [256, 256], size: 1000, task_options: {ignore: 0.1}}
    watch: false
    models: [lstm]
    model_options:
      lstm: {preset: core_decoder, mixer: lstm, layers: 1, feed_forward: 64, rate: 0.01, batch_size: 16, steps: 500}
  control_parity:
    title: "Control: parity"
    task: parity
    readout: blanks
    train_lengths: [1, 40]
    tests: {long: {lengths: [41, 256], size: 1000}}
    reach: {up_to: 800}
    watch: false
    models: [signed_delta, unsigned_delta]
    baseline: unsigned_delta
    model_options:
      unsigned_delta:
        {preset: core_decoder, mixer: delta, layers: 1, feed_forward: 64, rate: 0.01, curriculum: {start: 5, steps: 1500}}
      signed_delta: {preset: unsigned_delta, signed: true}
  control_cycle:
    title: "Control: cycle navigation"
    task: cycle_navigation
    train_lengths: [1, 40]
    tests: {long: {lengths: [41, 500], size: 1000}}
    metric: chomsky_accuracy
    watch: false
    models: [rnn]
    model_options: {rnn: {preset: chomsky_rnn, steps: 24000}}
