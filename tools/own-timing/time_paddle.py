"""With timeit, in dynamic mode."""

import os
from collections.abc import Callable
from typing import Any

import paddle
from paddle.nn import functional

from workloads import SHAPES, timeit_ns, values

paddle.base.core.set_num_threads(int(os.environ["OMP_NUM_THREADS"]))
MEAN, VARIANCE = paddle.zeros([3]), paddle.ones([3])
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "BatchNorm": lambda x, gamma, beta: functional.batch_norm(x, MEAN, VARIANCE, gamma, beta, True),
    "Pooling": lambda x: functional.max_pool2d(x, 3, 2),
    "FullyConnected": lambda x, weight, bias: paddle.matmul(x, weight, transpose_y=True) + bias,
    "dot": paddle.matmul,
    "batch_dot": paddle.matmul,
    "broadcast_mul": paddle.multiply,
    "log_softmax": functional.log_softmax,
}


def timer_of(op: str, is_backward: bool) -> Callable[[], float]:
    inputs = [paddle.to_tensor(values(each), stop_gradient=not is_backward) for each in SHAPES[op]]
    if not is_backward:
        return lambda: timeit_ns(lambda: FUNCTIONS[op](*inputs))
    output = FUNCTIONS[op](*inputs)
    incoming = paddle.to_tensor(values(output.shape))
    return lambda: timeit_ns(lambda: paddle.grad(output, inputs, incoming, retain_graph=True))
