# The 36 cells of the paper's Table 6. Its models need GPUs: see docs/cluster.md.
scale: paper
experiments: [translation]
