# Does EOS hurt where the right stop follows from the content alone? Synthetic data and reduced recipes.
# The steps were chosen by scores on short examples alone, with seed 0.
experiments: [count]
seeds: [11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30]
datasets:
  count:
    title: Count
    task: count
    train_lengths: [1, 20]
    tests: {long: {lengths: [21, 30]}}
    watch: false
    stops: [eos, oracle]
    models: [rotary, linear_rnn]
    model_options: {rotary: {preset: decoder_rotary, steps: 1500}, linear_rnn: {preset: decoder_linear_rnn, steps: 1500}}
comparisons:
  EOS harms the rotary decoder on long counts, under the oracle: &harms
    {experiment: count, first: {condition: no_eos}, second: {condition: eos}, where: {model: rotary, domain: long},
     question: "Does EOS hurt where the content alone says when to stop?"}
  EOS harms the linear RNN on long counts, under the oracle: {<<: *harms, where: {model: linear_rnn, domain: long}}
