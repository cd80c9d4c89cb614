description: The cases of MXNet's published 1.4.1 against 1.5.0 table, and four more of broadcast_mul
cases:
  - {op: BatchNorm, data: [32, 3, 256, 256]}
  - {op: BatchNorm, data: [32, 3, 10000, 10]}
  - {op: Pooling, data: [32, 3, 256], kernel: 3, pool_type: avg, stride: 1, pad: 1}
  - {op: FullyConnected, data: [32, 3, 256, 256], num_hidden: 64, flatten: true}
  - {op: FullyConnected, data: [32, 3, 256, 256], num_hidden: 64, flatten: false}
  - {op: batch_dot, lhs: [32, 1024, 1024], rhs: [32, 1024, 1024]}
  - {op: batch_dot, lhs: [32, 1000, 10], rhs: [32, 1000, 10], transpose_b: true}
  - {op: batch_dot, lhs: [32, 1000, 1], rhs: [32, 100, 1000], transpose_a: true, transpose_b: true}
  - {op: dot, lhs: [1024, 1024], rhs: [1024, 1024]}
  - {op: dot, lhs: [1000, 10], rhs: [1000, 10], transpose_b: true}
  - {op: dot, lhs: [1000, 1], rhs: [100, 1000], transpose_a: true, transpose_b: true}
  # The published row lists three shapes, but opperf took that list for the values of one 3x2 array.
  - {op: broadcast_mul, lhs: [3, 2], rhs: [3, 2]}
  # The three shapes that were meant, and one that broadcasts.
  - {op: broadcast_mul, lhs: [1024, 1024], rhs: [1024, 1024]}
  - {op: broadcast_mul, lhs: [10000, 10], rhs: [10000, 10]}
  - {op: broadcast_mul, lhs: [10000, 1], rhs: [10000, 1]}
  - {op: broadcast_mul, lhs: [1024, 1024], rhs: [1, 1024]}
  - {op: log_softmax, data: [1024, 1024], axis: -1, temperature: 0.5}
  - {op: log_softmax, data: [10000, 1], axis: -1, temperature: 0.5}
  - {op: log_softmax, data: [10000, 100], axis: -1, temperature: 0.5}
