# yaml-language-server: $schema=workflow/config.schema.json

# A scale supplies every default: smoke (tests), quick (minutes on a laptop) or paper (a cluster).
scale: quick
device: auto  # auto, cpu or cuda

# Uncomment a line to change it; only the results that depend on it are rebuilt. See docs/config.md.

# experiments: [dyck, scan, translation]
# seeds: [1, 2, 3]

# dyck:
#   depths: [4, 6]

# scan:
#   cutoffs: [22, 26, 30]
#   model_options:
#     lstm: {hidden: 256}

# translation:
#   corpus: data/de-en.tsv.gz  # or synthetic, or europarl
#   cutoffs: [10, 15]

# Your own data: see docs/tutorial.md.
# datasets:
#   my_task: {path: data/pairs.tsv, cutoffs: [0.8]}
