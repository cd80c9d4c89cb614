description: Odd shapes and parameters that reach every call and kernel of the cuda backend
cases:
  - op: BatchNorm
    data: {each: [[5, 3], [3, 7, 9], [4, 5, 6, 7], [2, 3, 4, 5, 6]]}
    axis: {each: [1, 0, -1]}
    use_global_stats: {each: [false, true]}
    fix_gamma: false
    output_mean_var: true
  - {op: BatchNorm, data: [9, 5, 33, 17], use_global_stats: {each: [false, true]}}
  - op: Pooling
    data: [2, 3, 9, 8]
    kernel: [3, 2]
    stride: [2, 3]
    pad: [1, 1]
    pool_type: {each: [max, avg, sum, lp]}
    p_value: 3
    pooling_convention: {each: [valid, full]}
  - op: Pooling
    data: [2, 3, 5, 6, 7]
    kernel: [2, 3, 2]
    pad: [1, 1, 0]
    pool_type: {each: [max, avg]}
    count_include_pad: false
    cudnn_off: {each: [false, true]}
  - {op: Pooling, data: [3, 2, 11], kernel: 3, stride: 2, pooling_convention: {each: [valid, same]}}
  - {op: Pooling, data: [3, 2, 4], kernel: 2, pad: 2}
  - {op: Pooling, data: [3, 2, 40, 30], global_pool: true, pool_type: {each: [max, avg, lp]}, p_value: 2}
  - op: FullyConnected
    data: {each: [[1, 7], [5, 3, 33]]}
    num_hidden: {each: [1, 17]}
    flatten: {each: [true, false]}
  - {op: FullyConnected, data: [6, 5], num_hidden: 3, no_bias: true}
  - {op: dot, lhs: [7, 5], rhs: [5, 3]}
  - {op: dot, lhs: [5, 7], rhs: [3, 5], transpose_a: true, transpose_b: true}
  - {op: dot, lhs: 999, rhs: 999}
  - {op: dot, lhs: [64, 128], rhs: [128, 96], precision: tf32}
  - {op: batch_dot, lhs: [3, 5, 5], rhs: [3, 5, 5], transpose_a: {each: [false, true]}, transpose_b: {each: [false, true]}}
  - {op: batch_dot, lhs: [2, 3, 1, 7], rhs: [2, 3, 7, 9]}
  - op: broadcast_mul
    lhs: {each: [1, [3, 1, 8], [3, 70, 8], [3, 70, 1]]}
    rhs: {each: [1, 8, [70, 1], [3, 70, 8]]}
  - {op: broadcast_mul, lhs: [2100, 3], rhs: {each: [3, 1]}}
  - {op: broadcast_mul, lhs: [2, 1, 3, 1, 2, 1, 3, 1], rhs: [1, 2, 1, 3, 1, 2, 1, 5]}
  - op: log_softmax
    data: [5, 1033, 3]
    axis: {each: [0, 1, 2]}
    temperature: {each: [1, 0.5]}
  - {op: softmax, data: [5, 1033, 3], axis: {each: [0, 1, 2]}, temperature: {each: [1, 0.5]}}
  - {op: softmax_cross_entropy, data: {each: [[1, 3], [67, 10], [5, 1001]]}}
  - op: Convolution
    data: [2, 4, 9, 8]
    kernel: [3, 2]
    stride: {each: [[1, 1], [2, 3]]}
    dilate: {each: [[1, 1], [2, 1]]}
    pad: [1, 2]
    num_filter: 8
    num_group: {each: [1, 4]}
  - {op: Convolution, data: [3, 2, 11], kernel: 3, num_filter: 1, no_bias: true}
  - {op: Convolution, data: [2, 3, 5, 6, 7], kernel: [2, 3, 2], num_filter: 5}
  - {op: Convolution, data: [4, 16, 14, 14], kernel: [3, 3], pad: [1, 1], num_filter: 16, precision: {each: [f32, tf32]}}
  - {op: matmul, lhs: {each: [5, [3, 5], [2, 1, 3, 5], [2, 4, 3, 5]]}, rhs: {each: [5, [5, 7], [4, 5, 7]]}}
  - {op: sum, data: [3, 70, 8], axis: {each: [0, 1, 2, [0, 2], [0, 1, 2]]}}
  - {op: relu, data: [3, 333]}
  - {op: sin, data: [3, 333]}
  - {op: elemwise_add, lhs: [3, 333]}
  - {op: add_n, args: [3, 8], num_args: {each: [3, 64]}}
  - {op: sgd_update, weight: 999, lr: 0.1, wd: 0.01, clip_gradient: {each: [-1, 0.5]}}
  - {op: gram, data: [37, 19], precision: &types {each: [f32, f64, bf16, f16]}}
  - {op: dot_sum, lhs: [9, 8], rhs: [8, 7], num_args: 3}
  - {op: FullyConnected, data: [5, 33], num_hidden: 17, precision: *types}
  - {op: matmul, lhs: [4, 3, 5], rhs: [4, 5, 7], precision: *types}
  - op: Convolution
    data: [4, 8, 9, 8]
    kernel: [3, 2]
    num_filter: 16
    precision: *types
    memory_format: &formats {each: [plain, channels_last, library]}
  - op: BatchNorm
    data: [4, 8, 6, 7]
    fix_gamma: false
    precision: *types
    memory_format: *formats
    mode: {each: [training, inference]}
  - {op: Pooling, data: [2, 3, 9, 8], kernel: [3, 2], pool_type: {each: [max, avg]}, precision: *types, memory_format: *formats}
  - {op: softmax, data: [5, 133], precision: *types}
  - {op: log_softmax, data: [5, 133], precision: *types}
  - {op: relu, data: [3, 333], precision: *types}
  - {op: sin, data: [3, 333], init: {each: [uniform, arange, subnormal]}}
