# COGS (Kim and Linzen, 2020) with its own three files, and PCFG (Hupkes et al., 2020) on its productivity set.
# Put their files in data/. pcfg-short is the basic set's rows with at most 8 functions, not its training set.
# These few minutes of training learn COGS but not PCFG, whose runs are flagged: it needs far more data and steps.
experiments: [cogs, pcfg]
datasets:
  cogs: &shared
    {path: data/cogs-train.tsv.gz, valid: data/cogs-dev.tsv.gz, test: data/cogs-test.tsv.gz,
     metrics: [token_accuracy], stops: [eos, oracle], models: [decoder],
     model_options: {decoder: {preset: decoder_relative, batch_size: 1024, steps: 3000}}}
  pcfg:
    {<<: *shared, path: data/pcfg-short.tsv.gz, valid: null, test: data/pcfg-productivity-test.tsv.gz,
     length_of: source, test_size: 500, max_length: 300}
