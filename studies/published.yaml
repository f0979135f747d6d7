# The runs that results/published/ aims to hold, other than those on Multi30k. See docs/published.md.
scale: paper
experiments: [dyck, scan]
scan:
  models: [lstm]
