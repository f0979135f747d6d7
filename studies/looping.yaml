# Further seeds of the paper's SCAN LSTM, which carry the metrics that tell counting from looping.
# The comparison: exact match where the model must move on, -EOS+Oracle against +EOS+Oracle, paired by seed.
scale: paper
experiments: [scan]
seeds: [6, 7, 8]
scan:
  models: [lstm]
