# Recipes that were tuned for the tasks of `core` on which none of its models reaches ten times the training length.
# Tasks, lengths and tests are those of `core`. Each recipe was chosen on long validation examples with seed 101,
# and `rnn_dropout` with seeds 101 to 104. That and `light_eos` were added once the others' scores were known.
# See docs/suites.md.
experiments: [tuned_cycle, tuned_count, tuned_copy, tuned_reverse, tuned_sort, tuned_addition]
seeds: [1, 2, 3, 4, 5]
datasets:
  tuned_cycle: &read_off
    title: "Tuned: cycle navigation"
    task: cycle_navigation
    train_lengths: [1, 10]
    reach: {up_to: 200}
    watch: false
    models: [rnn, rnn_dropout]
    model_options: {rnn: {preset: chomsky_rnn, curriculum: null}, rnn_dropout: {preset: rnn, dropout: 0.1}}
  tuned_reverse: &generated
    <<: *read_off
    title: "Tuned: reverse"
    task: reverse
    conditions: [eos]
    stops: [eos]
    models: [stack_rnn]
    model_options: {stack_rnn: {preset: chomsky_stack_rnn}}
  tuned_copy:
    <<: *generated
    title: "Tuned: copying"
    task: copy
    models: [coupled]
    model_options:
      coupled:
        {preset: coupled_decoder, max_position: 114, attention: scalable_softmax, hidden: 256, heads: 1, dropout: 0.1,
         weight_decay: 0, rate: 0.001, steps: 3000}
  tuned_sort:
    <<: *generated
    title: "Tuned: sort"
    task: sort
    models: [scalable_softmax]
    model_options:
      scalable_softmax:
        {preset: core_decoder, attention: scalable_softmax, layers: 1, hidden: 256, heads: 1, feed_forward: 16,
         dropout: 0.1, rate: 0.001, steps: 20000}
  tuned_addition:
    <<: *generated
    title: "Tuned: addition"
    task: addition
    task_options: {backwards: true}
    train_lengths: [1, 5]
    reach: {up_to: 100}
    models: [coupled]
    model_options:
      coupled:
        {preset: coupled_decoder, max_position: 60, attention: scalable_softmax, hidden: 384, feed_forward: 128,
         weight_decay: 0, rate: 0.0005}
  tuned_count:
    <<: *generated
    title: "Tuned: count"
    task: count
    models: [delta, light_eos, self_trained]
    model_options:
      delta:
        {preset: core_decoder, mixer: delta, layers: 1, hidden: 128, heads: 2, feed_forward: 16, dropout: 0.2,
         rate: 0.001, steps: 3000}
      light_eos: {preset: delta, hidden: 256, heads: 1, eos_weight: 0.01, steps: 6000}
      self_trained: {init_from: delta, self_training: {rounds: 20, growth: 5, examples: 500}}
