# The layers of `transformer`, each followed by LayerNorm, and with BERT's gelu in the place of relu.
description: The base Transformer with its normalisations and activations, weighted by the calls of one training step
variables:
  batch: 4
  length: 128
  vocabulary: 37000
cases:
  # Queries, keys, values and output
  - {op: FullyConnected, data: [$batch*$length, 512], num_hidden: 512, calls: 72}
  - {op: batch_dot, lhs: [8*$batch, $length, 64], rhs: [8*$batch, $length, 64], transpose_b: true, calls: 18}
  - {op: softmax, data: [$batch, 8, $length, $length], temperature: 8, calls: 18}
  - {op: matmul, lhs: [$batch, 8, $length, $length], rhs: [$batch, 8, $length, 64], calls: 18}
  # Feed-forward
  - {op: FullyConnected, data: [$batch*$length, 512], num_hidden: 2048, calls: 12}
  - {op: Activation, act_type: gelu_erf, data: [$batch*$length, 2048], calls: 12}
  - {op: FullyConnected, data: [$batch*$length, 2048], num_hidden: 512, calls: 12}
  # Residuals, their normalisations, and the words' scores
  - {op: elemwise_add, lhs: [$batch*$length, 512], calls: 30}
  - {op: LayerNorm, data: [$batch*$length, 512], calls: 30}
  - {op: FullyConnected, data: [$batch*$length, 512], num_hidden: $vocabulary, no_bias: true, calls: 1}
  - {op: softmax_cross_entropy, data: [$batch*$length, $vocabulary], calls: 1}
