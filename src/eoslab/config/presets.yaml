# eoslab's own named models, all at reduced recipes. Each paper has its own in papers/.

# Reduced recipes, of a minute or less on SCAN.
small_lstm: &small_lstm
  {kind: rnn, hidden: 128, embedding: 32, dropout: 0.1, batch_size: 64,
   schedule: one_cycle, rate: 0.006, steps: 3000, clip: 1}
small_attention_lstm: &small_attention_lstm
  {kind: opennmt_rnn, layers: 1, hidden: 64, embedding: 48, bidirectional: true, initial_range: 0.3, dropout: 0,
   batch_size: 512, batch_unit: tokens, schedule: one_cycle, rate: 0.01, beta2: 0.98, steps: 500, clip: 1}
small_transformer: &small_transformer
  {kind: transformer, layers: 2, hidden: 48, heads: 4, feed_forward: 96, dropout: 0, batch_size: 512,
   batch_unit: tokens, schedule: one_cycle, rate: 0.006, beta2: 0.98, steps: 2200, clip: 1}
brief_transformer: {<<: *small_transformer, steps: 500}

# A few minutes on SCAN, to converge in domain.
long_transformer: {<<: *small_transformer, hidden: 64, feed_forward: 128, rate: 0.004, steps: 5000}
clauses_lstm: {<<: *small_lstm, dropout: 0, rate: 0.008, steps: 4000}
small_decoder: &small_decoder
  {<<: *small_transformer, kind: decoder_only, layers: 3, hidden: 64, feed_forward: 128, rate: 0.004, steps: 5000}
decoder_none: {<<: *small_decoder, positions: none}
decoder_sinusoidal: {<<: *small_decoder, positions: sinusoidal}
decoder_learned: {<<: *small_decoder, positions: learned}
decoder_rotary: {<<: *small_decoder, positions: rotary}
decoder_alibi: {<<: *small_decoder, positions: alibi}
decoder_relative: {<<: *small_decoder, positions: relative}
decoder_offset: {<<: *small_decoder, positions: offset, max_position: 64}
decoder_randomized: {<<: *small_decoder, positions: randomized, max_position: 256, drawn_positions: 64}
decoder_fire: {<<: *small_decoder, positions: fire}
decoder_hard_alibi: {<<: *small_decoder, positions: hard_alibi}
decoder_linear_rnn: {<<: *small_decoder, positions: none, mixer: linear_rnn}
small_universal:
  {<<: *small_transformer, kind: relative_transformer, universal: true, layers: 3, hidden: 64, feed_forward: 128,
   rate: 0.003, steps: 3000}

# Reduced recipes for real text of some ten thousand pairs, of a few minutes.
medium_attention_lstm:
  {<<: *small_attention_lstm, hidden: 128, embedding: 128, dropout: 0.2, label_smoothing: 0.1, vocabulary: 3000,
   initial_range: 0.2, batch_size: 1024, steps: 1500}
medium_transformer:
  {<<: *small_transformer, hidden: 96, feed_forward: 192, dropout: 0.1, label_smoothing: 0.1, vocabulary: 3000,
   batch_size: 1024, rate: 0.004, steps: 1500}

# For tests: these learn next to nothing.
tiny_lstm: {<<: *small_lstm, hidden: 16, embedding: 8, teacher_forcing: 0.5, rate: 0.02, steps: 200}
tiny_attention_lstm: {<<: *small_attention_lstm, hidden: 16, embedding: 8, steps: 10}
tiny_transformer: {<<: *small_transformer, layers: 1, hidden: 16, heads: 2, feed_forward: 16, steps: 10}
tiny_decoder: {<<: *small_decoder, layers: 2, hidden: 16, heads: 2, feed_forward: 16, steps: 10}

unsigned_rnn: &linear_rnn
  {kind: decoder_only, mixer: linear_rnn, positions: none, layers: 1, hidden: 32, heads: 1, feed_forward: 64, dropout: 0,
   batch_size: 64, schedule: linear, rate: 0.01, clip: 1, steps: 1500}
signed_rnn: {<<: *linear_rnn, signed: true}

# For `addition` with `backwards: true`. A ring of 42 positions has room for 40 digits.
coupled_decoder:
  {<<: *small_decoder, positions: coupled, max_position: 42, ring: true, layers: 1, hidden: 128, heads: 2,
   feed_forward: 256, activation: gated_gelu, batch_size: 48, batch_unit: examples, optimizer: adamw,
   weight_decay: 0.1, rate: 0.003, steps: 8000}

# The budget of the suite `core`, and its models. studies/core-rates.yaml chose the rates.
core_decoder: &core
  {kind: decoder_only, positions: none, layers: 2, hidden: 64, heads: 4, feed_forward: 256, dropout: 0,
   batch_size: 64, batch_unit: examples, schedule: cosine, rate: 0.003, beta2: 0.98, clip: 1, steps: 5000}
core_rotary: {<<: *core, positions: rotary}
core_alibi: {<<: *core, positions: alibi}
core_half_alibi: {<<: *core, attention: half_alibi}
core_scalable_softmax: {<<: *core, attention: scalable_softmax}
core_forget_gate: {<<: *core, attention: forget_gate}
core_stick_breaking: {<<: *core, attention: stick_breaking}
core_lstm: {<<: *core, mixer: lstm, rate: 0.01}
core_delta: {<<: *core, mixer: delta, signed: true, rate: 0.01}
core_hybrid: {<<: *core, blocks: [{mixer: delta, signed: true}, {mixer: attention}]}

# The models of the suite `chomsky`. The published RNN has no layer norm, and a large epsilon makes ours almost linear.
# With a true one, the RNN did not extrapolate on cycle navigation in any trial.
chomsky_rnn: &chomsky
  {kind: decoder_only, mixer: rnn, positions: none, layers: 1, hidden: 128, heads: 4, feed_forward: 16, dropout: 0,
   norm_epsilon: 100, batch_size: 64, batch_unit: examples, schedule: cosine, warmup: 200, rate: 0.003, clip: 1,
   steps: 6000, curriculum: {start: 5, steps: 3000}}
chomsky_lstm: {<<: *chomsky, mixer: lstm}
chomsky_stack_rnn:
  {<<: *chomsky, mixer: stack_rnn, feed_forward: 128, norm_epsilon: 0.000001, rate: 0.001, curriculum: null}
chomsky_transformer:
  {<<: *chomsky, mixer: attention, causal: false, positions: sinusoidal, layers: 3, hidden: 64, feed_forward: 128,
   norm_epsilon: 0.000001, rate: 0.001}
