# Train on operands of up to 5 digits, which is an input of 11 tokens, and test on 6 to 8 digits.
experiments: [addition]
datasets:
  addition:
    task: addition
    task_options: {size: 80000, longest: 8, backwards: true}
    length_of: source
    cutoffs: [11]
    test_size: 2000
    metrics: [token_accuracy]
    models: [decoder_relative]
