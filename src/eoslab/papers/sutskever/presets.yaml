# Sutskever, Vinyals and Le (2014) in shape, not in size: two separate LSTMs, four deep, and a reversed source.
primer:
  {kind: rnn, hidden: 128, embedding: 32, encoder_layers: 4, decoder_layers: 4, reverse_source: true, dropout: 0.1,
   batch_size: 64, schedule: one_cycle, rate: 0.006, steps: 3000, clip: 1}
