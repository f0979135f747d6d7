# Five more seeds of the paper's Dyck models. The first five left the probe's claim (Table 3) inconclusive, and
# called for ten. The comparison is the paper's own, with no margin.
scale: paper
experiments: [dyck]
seeds: [6, 7, 8, 9, 10]
dyck:
  depths: [4, 6]
