# The best plain Transformer on SCAN's length splits: that of Csordás, Irie and Schmidhuber (2021), at their recipe.
relative_universal:
  {kind: relative_transformer, universal: true, layers: 3, hidden: 128, heads: 8, feed_forward: 256, dropout: 0.1,
   wrap_source: true, batch_size: 256, schedule: constant, rate: 0.001, clip: 5, steps: 50000}
