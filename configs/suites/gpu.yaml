# Each call should take a recent GPU some tens of microseconds or more, so that launching it does not hide a
# change. The cuda backend has no LayerNorm or attention; PyTorch runs all of the suite.
description: What keeps tensor cores busy, in tf32, bf16 and f16
variables:
  batch: 32
cases:
  - {op: dot, lhs: [4096, 4096], rhs: [4096, 4096], precision: &types {each: [tf32, bf16, f16]}}
  - {op: FullyConnected, data: [256*$batch, 1024], num_hidden: 4096, precision: *types}
  - {op: batch_dot, lhs: [4*$batch, 512, 64], rhs: [4*$batch, 512, 64], transpose_b: true, precision: *types}
  - {op: Convolution, data: [$batch, 256, 28, 28], kernel: [3, 3], pad: [1, 1], num_filter: 256, no_bias: true,
     precision: *types, memory_format: channels_last}
  - {op: Convolution, data: [$batch, 512, 28, 28], kernel: [1, 1], num_filter: 1024, no_bias: true,
     precision: *types, memory_format: channels_last}
  - {op: BatchNorm, data: [$batch, 256, 56, 56], fix_gamma: false, precision: &halves {each: [bf16, f16]},
     memory_format: channels_last}
  - {op: LayerNorm, data: [512*$batch, 1024], precision: *halves}
  - {op: Attention, query: [4, $batch, 1024, 64], mask: causal, precision: *halves}
