description: Nine short cases of the default suite, for an answer in seconds
cases:
  - {op: Pooling, data: [32, 3, 256], kernel: 3, pool_type: avg, stride: 1, pad: 1}
  - {op: FullyConnected, data: [32, 3, 256, 256], num_hidden: 64, flatten: false}
  - {op: batch_dot, lhs: [32, 1000, 1], rhs: [32, 100, 1000], transpose_a: true, transpose_b: true}
  - {op: dot, lhs: [1000, 10], rhs: [1000, 10], transpose_b: true}
  - {op: dot, lhs: [1000, 1], rhs: [100, 1000], transpose_a: true, transpose_b: true}
  - {op: broadcast_mul, lhs: [1024, 1024], rhs: [1024, 1024]}
  - op: log_softmax
    data: {each: [[1024, 1024], [10000, 1], [10000, 100]]}
    temperature: 0.5
