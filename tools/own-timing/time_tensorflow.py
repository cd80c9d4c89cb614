"""With timeit, as TensorFlow's guides time eager calls."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from workloads import SHAPES, timeit_ns, values

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "BatchNorm": lambda x, gamma, beta: tf.compat.v1.nn.fused_batch_norm(
        x, gamma, beta, data_format="NCHW"
    )[0],
    "Pooling": lambda x: tf.transpose(
        tf.nn.max_pool2d(tf.transpose(x, [0, 2, 3, 1]), 3, 2, "VALID"), [0, 3, 1, 2]
    ),
    "FullyConnected": lambda x, weight, bias: tf.nn.bias_add(
        tf.matmul(x, weight, transpose_b=True), bias
    ),
    "dot": tf.matmul,
    "batch_dot": tf.matmul,
    "broadcast_mul": tf.multiply,
    "log_softmax": tf.nn.log_softmax,
}


def timer_of(op: str, is_backward: bool) -> Callable[[], float]:
    inputs = [tf.constant(values(shape)) for shape in SHAPES[op]]
    if not is_backward:
        return lambda: timeit_ns(lambda: FUNCTIONS[op](*inputs))
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(inputs)
        output = FUNCTIONS[op](*inputs)
    incoming = tf.constant(values(output.shape))
    return lambda: timeit_ns(lambda: tape.gradient(output, inputs, incoming))
