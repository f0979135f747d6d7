# The paper's recipes. docs/method.md says where each setting comes from.
scan_lstm: &scan_lstm
  {kind: rnn, hidden: 200, embedding: 200, encoder_layers: 2, decoder_layers: 1, dropout: 0.5,
   teacher_forcing: 0.5, batch_size: 16, rate: 0.001}
scan_transformer: &scan_transformer
  {kind: transformer, layers: 2, hidden: 128, heads: 8, feed_forward: 1024, dropout: 0.1,
   batch_size: 128, batch_unit: tokens, source_markers: 2, accumulate: 2, initial_biases: uniform,
   schedule: noam, rate: 2, warmup: 8000, beta2: 0.998, steps: 100000}
translation_lstm:
  {kind: opennmt_rnn, layers: 2, hidden: 500, embedding: 500, dropout: 0.3, batch_size: 64, like_length: true,
   normalization: sents, optimizer: sgd, schedule: halving, rate: 1, clip: 5, steps: 100000,
   by_cutoff: {25: {hidden: 1000, embedding: 1000}}}
translation_transformer:
  {<<: *scan_transformer, layers: 6, hidden: 512, feed_forward: 2048, batch_size: 4096, label_smoothing: 0.1}

# The SCAN LSTM as the paper's text describes it, rather than its released configuration.
scan_lstm_text: {<<: *scan_lstm, decoder_layers: 2, dropout: 0}
