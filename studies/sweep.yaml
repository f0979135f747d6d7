# Width and dropout of the small SCAN LSTM. The values become columns of runs.csv, and a figure.
experiments: [scan]
scan:
  cutoffs: [26]
  models: [lstm]
  model_options: {lstm: {steps: 1500}}
  sweep: {hidden: [32, 64], dropout: [0, 0.2]}
