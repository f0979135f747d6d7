# The paper's LSTMs on Dyck and SCAN, at its own recipes, as results/published/ holds them. See docs/published.md.
scale: paper
experiments: [dyck, scan]
scan:
  models: [lstm]
