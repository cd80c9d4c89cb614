"""The calls that every library's script times. The scripts share no code with opdiff's workers."""

import statistics
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

CASES = {
    "BatchNorm": "BatchNorm:data=32x3x256x256,fix_gamma=false",
    "Pooling": "Pooling:data=32x16x64x64,kernel=3x3,stride=2x2",
    "FullyConnected": "FullyConnected:data=24576x256,num_hidden=64",
    "dot": "dot:lhs=1024x1024,rhs=1024x1024",
    "batch_dot": "batch_dot:lhs=32x128x128,rhs=32x128x128",
    "broadcast_mul": "broadcast_mul:lhs=1024x1024,rhs=1x1024",
    "log_softmax": "log_softmax:data=1024x1024",
}
SHAPES: dict[str, list[tuple[int, ...]]] = {
    "BatchNorm": [(32, 3, 256, 256), (3,), (3,)],
    "Pooling": [(32, 16, 64, 64)],
    "FullyConnected": [(24576, 256), (64, 256), (64,)],
    "dot": [(1024, 1024)] * 2,
    "batch_dot": [(32, 128, 128)] * 2,
    "broadcast_mul": [(1024, 1024), (1, 1024)],
    "log_softmax": [(1024, 1024)],
}
ROW_S = 0.05


def values(shape: Any) -> Any:
    return np.random.default_rng(0).standard_normal(tuple(shape), np.float32)


def timeit_ns(call: Callable[[], Any]) -> float:
    """The median call, after two that warm up."""
    timeit.timeit(call, number=2)
    times_s: list[float] = []
    end_s = time.monotonic() + ROW_S
    while len(times_s) < 3 or time.monotonic() < end_s:
        times_s.append(timeit.timeit(call, number=1))
    return 1e9 * statistics.median(times_s)
