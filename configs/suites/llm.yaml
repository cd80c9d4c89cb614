# Sixteen layers of width 1024, with 16 heads of which 4 are for keys, and a gated feed-forward block of
# width 2816. A prompt of `prompt` tokens is read, and then `tokens` are made one by one. The three kinds of
# weights are alternatives. Rotations and the embeddings are left out.
description: Prefill and decoding of a small decoder, with weights in bf16, int8 and int4, weighted by their calls
variables:
  prompt: 128
  tokens: 64
cases:
  # Prefill
  - {op: RMSNorm, data: [$prompt, 1024], precision: bf16, mode: inference, calls: 32}
  - {op: Attention, query: [1, 16, $prompt, 64], mask: causal, num_key_heads: 4, precision: bf16, mode: inference, calls: 16}
  - {op: matmul, lhs: [$prompt, 1024], rhs: [1024, 1536], precision: bf16, memory_format: library, pass: forward, calls: 16}
  - {op: matmul, lhs: [$prompt, 1024], rhs: [1024, 1024], post_ops: sum, precision: bf16, memory_format: library, pass: forward, calls: 16}
  - {op: matmul, lhs: [$prompt, 1024], rhs: [1024, 2816], precision: bf16, memory_format: library, pass: forward, calls: 16}
  - {op: matmul, lhs: [$prompt, 1024], rhs: [1024, 2816], post_ops: silu+mul/bf16, precision: bf16, memory_format: library, pass: forward, calls: 16}
  - {op: matmul, lhs: [$prompt, 2816], rhs: [2816, 1024], post_ops: sum, precision: bf16, memory_format: library, pass: forward, calls: 16}
  - {op: matmul, lhs: [$prompt, 1024], rhs: [1024, 1536], weight_type: s8, weight_scale: channel, precision: bf16, memory_format: library, pass: forward, calls: 16}
  - {op: matmul, lhs: [$prompt, 1024], rhs: [1024, 1024], weight_type: s8, weight_scale: channel, post_ops: sum, precision: bf16, memory_format: library, pass: forward, calls: 16}
  - {op: matmul, lhs: [$prompt, 1024], rhs: [1024, 2816], weight_type: s8, weight_scale: channel, precision: bf16, memory_format: library, pass: forward, calls: 16}
  - {op: matmul, lhs: [$prompt, 1024], rhs: [1024, 2816], weight_type: s8, weight_scale: channel, post_ops: silu+mul/bf16, precision: bf16, memory_format: library, pass: forward, calls: 16}
  - {op: matmul, lhs: [$prompt, 2816], rhs: [2816, 1024], weight_type: s8, weight_scale: channel, post_ops: sum, precision: bf16, memory_format: library, pass: forward, calls: 16}
  - {op: matmul, lhs: [$prompt, 1024], rhs: [1024, 1536], weight_type: u4, weight_scale: group128, weight_zero_point: group128, weight_zero_point_type: u8, precision: bf16, memory_format: library, pass: forward, calls: 16}
  - {op: matmul, lhs: [$prompt, 1024], rhs: [1024, 1024], weight_type: u4, weight_scale: group128, weight_zero_point: group128, weight_zero_point_type: u8, post_ops: sum, precision: bf16, memory_format: library, pass: forward, calls: 16}
  - {op: matmul, lhs: [$prompt, 1024], rhs: [1024, 2816], weight_type: u4, weight_scale: group128, weight_zero_point: group128, weight_zero_point_type: u8, precision: bf16, memory_format: library, pass: forward, calls: 16}
  - {op: matmul, lhs: [$prompt, 1024], rhs: [1024, 2816], weight_type: u4, weight_scale: group128, weight_zero_point: group128, weight_zero_point_type: u8, post_ops: silu+mul/bf16, precision: bf16, memory_format: library, pass: forward, calls: 16}
  - {op: matmul, lhs: [$prompt, 2816], rhs: [2816, 1024], weight_type: u4, weight_scale: group128, weight_zero_point: group128, weight_zero_point_type: u8, post_ops: sum, precision: bf16, memory_format: library, pass: forward, calls: 16}
  # Decoding
  - {op: RMSNorm, data: [1, 1024], precision: bf16, mode: inference, calls: 32*$tokens}
  - {op: Attention, query: [1, 16, 1, 64], num_keys: $prompt+$tokens, num_key_heads: 4, precision: bf16, mode: inference, calls: 16*$tokens}
  - {op: matmul, lhs: [1, 1024], rhs: [1024, 1536], precision: bf16, memory_format: library, pass: forward, calls: 16*$tokens}
  - {op: matmul, lhs: [1, 1024], rhs: [1024, 1024], post_ops: sum, precision: bf16, memory_format: library, pass: forward, calls: 16*$tokens}
  - {op: matmul, lhs: [1, 1024], rhs: [1024, 2816], precision: bf16, memory_format: library, pass: forward, calls: 16*$tokens}
  - {op: matmul, lhs: [1, 1024], rhs: [1024, 2816], post_ops: silu+mul/bf16, precision: bf16, memory_format: library, pass: forward, calls: 16*$tokens}
  - {op: matmul, lhs: [1, 2816], rhs: [2816, 1024], post_ops: sum, precision: bf16, memory_format: library, pass: forward, calls: 16*$tokens}
  - {op: matmul, lhs: [1, 1024], rhs: [1024, 1536], weight_type: s8, weight_scale: channel, precision: bf16, memory_format: library, pass: forward, calls: 16*$tokens}
  - {op: matmul, lhs: [1, 1024], rhs: [1024, 1024], weight_type: s8, weight_scale: channel, post_ops: sum, precision: bf16, memory_format: library, pass: forward, calls: 16*$tokens}
  - {op: matmul, lhs: [1, 1024], rhs: [1024, 2816], weight_type: s8, weight_scale: channel, precision: bf16, memory_format: library, pass: forward, calls: 16*$tokens}
  - {op: matmul, lhs: [1, 1024], rhs: [1024, 2816], weight_type: s8, weight_scale: channel, post_ops: silu+mul/bf16, precision: bf16, memory_format: library, pass: forward, calls: 16*$tokens}
  - {op: matmul, lhs: [1, 2816], rhs: [2816, 1024], weight_type: s8, weight_scale: channel, post_ops: sum, precision: bf16, memory_format: library, pass: forward, calls: 16*$tokens}
  - {op: matmul, lhs: [1, 1024], rhs: [1024, 1536], weight_type: u4, weight_scale: group128, weight_zero_point: group128, weight_zero_point_type: u8, precision: bf16, memory_format: library, pass: forward, calls: 16*$tokens}
  - {op: matmul, lhs: [1, 1024], rhs: [1024, 1024], weight_type: u4, weight_scale: group128, weight_zero_point: group128, weight_zero_point_type: u8, post_ops: sum, precision: bf16, memory_format: library, pass: forward, calls: 16*$tokens}
  - {op: matmul, lhs: [1, 1024], rhs: [1024, 2816], weight_type: u4, weight_scale: group128, weight_zero_point: group128, weight_zero_point_type: u8, precision: bf16, memory_format: library, pass: forward, calls: 16*$tokens}
  - {op: matmul, lhs: [1, 1024], rhs: [1024, 2816], weight_type: u4, weight_scale: group128, weight_zero_point: group128, weight_zero_point_type: u8, post_ops: silu+mul/bf16, precision: bf16, memory_format: library, pass: forward, calls: 16*$tokens}
  - {op: matmul, lhs: [1, 2816], rhs: [2816, 1024], weight_type: u4, weight_scale: group128, weight_zero_point: group128, weight_zero_point_type: u8, post_ops: sum, precision: bf16, memory_format: library, pass: forward, calls: 16*$tokens}
