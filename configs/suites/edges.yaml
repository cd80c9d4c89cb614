description: Unit dimensions, skinny products, small K, odd channels and each broadcast axis
cases:
  # Unit dimensions
  - {op: dot, lhs: [1, 1024], rhs: [1024, 1024]}
  - {op: dot, lhs: [1024, 1024], rhs: [1024, 1]}
  - {op: dot, lhs: [1024, 1], rhs: [1, 1024]}
  - {op: matmul, lhs: [64, 1, 256], rhs: [64, 256, 1]}
  - {op: FullyConnected, data: [1, 2048], num_hidden: 1000}
  - {op: Convolution, data: [1, 256, 1, 1], kernel: [1, 1], num_filter: 256}
  - {op: Convolution, data: [8, 64, 1, 128], kernel: [1, 3], pad: [0, 1], num_filter: 64}
  - {op: BatchNorm, data: {each: [[256, 512, 1, 1], [8, 1, 128, 128]]}, fix_gamma: false}
  - {op: softmax, data: {each: [[1, 65536], [65536, 1], [32768, 2]]}}
  - {op: sum, data: {each: [[65536, 2], [2, 65536]]}, axis: {each: [0, 1]}}
  # Skinny, and small K
  - {op: dot, lhs: [16384, 64], rhs: [64, 3]}
  - {op: dot, lhs: [3, 16384], rhs: [16384, 5]}
  - {op: dot, lhs: [1024, 2], rhs: [2, 1024]}
  - {op: dot, lhs: [1023, 7], rhs: [1025, 7], transpose_b: true}
  - {op: batch_dot, lhs: [4096, 3, 3], rhs: [4096, 3, 3]}
  # Odd channels
  - {op: Convolution, data: [4, 3, 65, 65], kernel: [3, 3], num_filter: 17}
  - {op: Convolution, data: [4, 33, 29, 29], kernel: [3, 3], stride: [2, 2], num_filter: 31}
  - {op: Convolution, data: [4, 19, 28, 28], kernel: [3, 3], num_filter: 19, num_group: 19}
  - {op: Convolution, data: [4, 15, 28, 28], kernel: [3, 3], dilate: [2, 2], num_filter: 21, num_group: 3}
  - {op: Pooling, data: [4, 17, 57, 57], kernel: [3, 3], stride: [2, 2], pool_type: {each: [max, avg]}}
  - {op: BatchNorm, data: [4, 17, 31, 31], fix_gamma: false}
  - {op: relu, data: [3, 17, 61, 61]}
  # Each broadcast axis
  - op: broadcast_mul
    lhs: [16, 32, 24, 24]
    rhs: {each: [[1, 32, 24, 24], [16, 1, 24, 24], [16, 32, 1, 24], [16, 32, 24, 1], [1, 32, 1, 1], [1]]}
  - {op: matmul, lhs: [8, 4, 64, 64], rhs: {each: [[1, 4, 64, 64], [8, 1, 64, 64], [64, 64]]}}
