# Every stop rule and condition that goes beyond the paper. See docs/stopping.md.
experiments: [dyck, scan]
dyck:
  seeds: [1, 2, 3]
  conditions: [eos, no_eos, adversarial]
scan:
  seeds: [1, 2, 3]
  models: [lstm]
  cutoffs: [22, 26, 30]
  conditions: [eos, no_eos, random_cutoff, adversarial]
  stops: [eos, oracle, fertility, proportional, probe]
