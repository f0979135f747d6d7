# A control for those of cure.yaml's SCAN runs that train in cohorts on a GPU, since the record's `lstm` was trained
# on CPUs. `lstm_in_cohort` is the plain model, to be trained as they are, by the target `cohorts`.
scale: paper
experiments: [scan]
scan:
  seeds: [1, 2, 3, 4, 5, 6, 7, 8]
  conditions: [eos]
  stops: [eos, oracle]
  analyses: []
  models: [lstm, lstm_in_cohort, lstm_light_eos]
  model_options: {lstm_in_cohort: {preset: lstm}, lstm_light_eos: {preset: lstm, eos_weight: 0.1}}
comparisons:
  A cohort changes the LSTM's long score by under 0.05, by its own EOS: &same
    {experiment: scan, first: {model: lstm_in_cohort}, second: {model: lstm}, where: {stop: eos, domain: ood},
     same: true, margin: 0.05, question: "Does the LSTM learn the same in a cohort as alone?"}
  A cohort changes the LSTM's long score by under 0.05, under the oracle: {<<: *same, where: {stop: oracle, domain: ood}}
  A light EOS helps among LSTMs trained in cohorts, by their own EOS: &helps
    {experiment: scan, first: {model: lstm_light_eos}, second: {model: lstm_in_cohort}, where: {stop: eos, domain: ood},
     question: "Does a weight of 0.1 on EOS help on long examples?"}
  A light EOS helps among LSTMs trained in cohorts, under the oracle: {<<: *helps, where: {stop: oracle, domain: ood}}
