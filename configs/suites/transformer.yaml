# Six encoder and six decoder layers, so 18 attentions and 12 feed-forward blocks. Source and target
# have one length. Dropout and the embeddings are left out, and `encoder` adds the normalisations.
description: The base Transformer (width 512, 8 heads), weighted by the calls of one training step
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
  - {op: relu, data: [$batch*$length, 2048], calls: 12}
  - {op: FullyConnected, data: [$batch*$length, 2048], num_hidden: 512, calls: 12}
  # Residuals, and the words' scores
  - {op: elemwise_add, lhs: [$batch*$length, 512], calls: 30}
  - {op: FullyConnected, data: [$batch*$length, 512], num_hidden: $vocabulary, no_bias: true, calls: 1}
  - {op: softmax_cross_entropy, data: [$batch*$length, $vocabulary], calls: 1}
