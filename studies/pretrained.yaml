# Fine-tune T5 to copy strings, with and without EOS. It needs `transformers`, and downloads 240 MB.
experiments: [copy]
datasets:
  copy:
    task: copy
    task_options: {size: 4000, longest: 16}
    cutoffs: [8]  # in T5's tokens
    test_size: 100
    held_out_max: 100
    state_examples: 30
    stops: [eos, oracle]
    models: [t5]
    model_options: {t5: {kind: pretrained, name: google-t5/t5-small, steps: 60, rate: 0.001}}
