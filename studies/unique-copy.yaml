# Does Huang et al.'s (2024) recipe for copying reach three times its training length, and does EOS cost it any?
experiments: [unique_copy]
seeds: [1, 2, 3, 4, 5]
datasets:
  unique_copy:
    task: unique_copy
    train_lengths: [1, 50]
    valid_lengths: [101, 150]  # only to follow: nothing was chosen by it
    held_out_max: 200
    tests: {near: {lengths: [51, 100], size: 2000}, far: {lengths: [101, 150], size: 2000}}
    conditions: [eos]
    stops: [eos, oracle]
    models: [huang_copy]
