# GPT-2's shape, at the recipes of Huang et al. (2024). Theirs stop once the training lengths are all right,
# and ours train for all their steps.
huang_copy: &copy
  {kind: decoder_only, layers: 2, heads: 1, hidden: 64, feed_forward: 256, dropout: 0,
   activation: gelu, tied: true, start_token: true, initial_weights: gpt2, norm_epsilon: 1.0e-5,
   positions: offset, max_position: 303,
   batch_size: 64, optimizer: adamw, weight_decay: 0.01, clip: 1, schedule: linear, rate: 0.001, steps: 30000}
huang_majority: {<<: *copy, layers: 1, hidden: 16, feed_forward: 64, max_position: 154}
