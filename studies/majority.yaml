# Does the recipe of Huang et al. (2024) for majority reach three times its training length, stopping by itself?
experiments: [majority]
seeds: [1, 2, 3, 4, 5]
datasets:
  majority:
    task: majority
    train_lengths: [1, 50]
    valid_lengths: [101, 150]  # only to follow: nothing was chosen by it
    held_out_max: 200
    tests:
      near: {lengths: [51, 100], size: 2000}
      far: {lengths: [101, 150], size: 2000}
    conditions: [eos]
    models: [huang_majority]
