# The suite `chomsky`: the fifteen tasks of Delétang et al. (2023), read at blanks and scored as they score them.
# The recipes are reduced ones. `experiments` has the seven tasks for which the record has published figures.
seeds: [1, 2, 3]
experiments: [chomsky_parity, chomsky_arithmetic, chomsky_cycle, chomsky_stack, chomsky_reverse, chomsky_duplicate,
              chomsky_odds_first]
datasets:
  chomsky_parity: &shared
    title: "Chomsky: parity"
    task: parity
    readout: blanks
    train_lengths: [1, 40]
    tests: {long: {lengths: [41, 500], size: 1000}}
    metric: chomsky_accuracy
    watch: false
    models: [rnn, stack_rnn, transformer, lstm]
    model_options:
      rnn: {preset: chomsky_rnn}
      stack_rnn: {preset: chomsky_stack_rnn}
      transformer: {preset: chomsky_transformer}
      lstm: {preset: chomsky_lstm}
  chomsky_even_pairs: {<<: *shared, title: "Chomsky: even pairs", task: even_pairs}
  chomsky_arithmetic: {<<: *shared, title: "Chomsky: simple arithmetic", task: modular_arithmetic}
  chomsky_cycle: {<<: *shared, title: "Chomsky: cycle navigation", task: cycle_navigation}
  chomsky_stack: {<<: *shared, title: "Chomsky: stack manipulation", task: stack_manipulation}
  chomsky_reverse: {<<: *shared, title: "Chomsky: reverse", task: reverse, task_options: {symbols: 2}}
  chomsky_brackets: {<<: *shared, title: "Chomsky: arithmetic with brackets", task: modular_arithmetic_brackets}
  chomsky_equation: {<<: *shared, title: "Chomsky: solve equation", task: solve_equation, train_lengths: [3, 40]}
  chomsky_duplicate: {<<: *shared, title: "Chomsky: duplicate", task: duplicate}
  chomsky_missing: {<<: *shared, title: "Chomsky: missing duplicate", task: missing_duplicate, train_lengths: [2, 40]}
  chomsky_odds_first: {<<: *shared, title: "Chomsky: odds first", task: odds_first}
  chomsky_addition: {<<: *shared, title: "Chomsky: binary addition", task: binary_addition, train_lengths: [3, 40]}
  chomsky_multiplication:
    {<<: *shared, title: "Chomsky: binary multiplication", task: binary_multiplication, train_lengths: [3, 40]}
  chomsky_root: {<<: *shared, title: "Chomsky: square root", task: square_root}
  chomsky_sort: {<<: *shared, title: "Chomsky: bucket sort", task: bucket_sort}
