# Does a linear recurrence learn parity at any length, and only if its gate may be negative?
experiments: [parity]
seeds: [1, 2, 3, 4, 5]
datasets:
  parity:
    task: parity
    train_lengths: [3, 40]
    tests: {far: {lengths: [41, 256], size: 2000}}
    conditions: [eos]
    watch: false
    models: [signed_rnn, unsigned_rnn]
    baseline: unsigned_rnn
