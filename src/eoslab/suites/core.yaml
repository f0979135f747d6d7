# The suite `core`: how far past its training lengths does a model go, on ten synthetic tasks? Reduced recipes.
# Parity and S3 are short because rotary attention did not learn them at 16 and 10.
seeds: [1, 2, 3, 4, 5]
experiments: [core_cycle, core_s3, core_flip_flop, core_recall, core_parity, core_count, core_copy, core_reverse,
              core_sort, core_addition]
datasets:
  core_cycle: &read_off
    title: "Core: cycle navigation"
    task: cycle_navigation
    train_lengths: [1, 10]
    reach: {up_to: 200}
    watch: false
    models: [none, rotary, alibi, half_alibi, scalable_softmax, forget_gate, stick_breaking, lstm, delta, hybrid]
    model_options:
      none: {preset: core_decoder}
      rotary: {preset: core_rotary}
      alibi: {preset: core_alibi}
      half_alibi: {preset: core_half_alibi}
      scalable_softmax: {preset: core_scalable_softmax}
      forget_gate: {preset: core_forget_gate}
      stick_breaking: {preset: core_stick_breaking}
      lstm: {preset: core_lstm}
      delta: {preset: core_delta}
      hybrid: {preset: core_hybrid}
  core_s3: {<<: *read_off, title: "Core: S3", task: word_problem, train_lengths: [1, 5], reach: {up_to: 100}}
  core_flip_flop: {<<: *read_off, title: "Core: flip-flop", task: flip_flop, train_lengths: [2, 10]}
  core_recall: {<<: *read_off, title: "Core: recall", task: recall}
  core_parity: &generated
    {<<: *read_off, title: "Core: parity", task: parity, train_lengths: [1, 8], reach: {up_to: 160},
     conditions: [eos], stops: [eos]}
  core_count: &to_ten
    {<<: *generated, title: "Core: count", task: count, train_lengths: [1, 10], reach: {up_to: 200}}
  core_copy: {<<: *to_ten, title: "Core: copying", task: copy}
  core_reverse: {<<: *to_ten, title: "Core: reverse", task: reverse}
  core_sort: {<<: *to_ten, title: "Core: sort", task: sort}
  core_addition:
    {<<: *generated, title: "Core: addition", task: addition, task_options: {backwards: true},
     train_lengths: [1, 5], reach: {up_to: 100}}
