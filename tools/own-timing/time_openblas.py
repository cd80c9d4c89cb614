"""A BLAS library has no timer of its own, so this is timeit around cblas_sgemm."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from workloads import SHAPES, timeit_ns, values

SGEMM = ctypes.CDLL(sys.argv[2]).cblas_sgemm
MATRIX: list[Any] = [ctypes.c_void_p, ctypes.c_int]
SGEMM.argtypes = [*[ctypes.c_int] * 6, ctypes.c_float, *MATRIX, *MATRIX, ctypes.c_float, *MATRIX]
ROW_MAJOR, PLAIN, TRANSPOSED = 101, 111, 112


def timer_of_products(*products: tuple[Any, int, Any, int]) -> Callable[[], float]:
    """Of square matrices, or batches of them."""
    calls, results = [], []
    for a, transpose_a, b, transpose_b in products:
        n = a.shape[-1]
        results.append(np.empty_like(a))
        for matrices in zip(*(each.reshape(-1, n, n) for each in (a, b, results[-1])), strict=True):
            left, right, result = (each.ctypes.data for each in matrices)
            calls.append(
                (ROW_MAJOR, transpose_a, transpose_b, n, n, n, 1, left, n, right, n, 0, result, n)
            )

    # Products of no rows show what Python's calls cost, which is a tenth of a small product.
    empty_calls = [(*arguments[:3], 0, *arguments[4:]) for arguments in calls]

    def multiply(chosen: list[Any]) -> Any:
        for arguments in chosen:
            SGEMM(*arguments)
        return products, results  # which keeps them alive

    overhead_ns = timeit_ns(lambda: multiply(empty_calls))
    return lambda: timeit_ns(lambda: multiply(calls)) - overhead_ns


def timer_of(op: str, is_backward: bool) -> Callable[[], float]:
    a, b, incoming = (values(SHAPES[op][0]) for _ in range(3))
    if is_backward:
        return timer_of_products((incoming, PLAIN, b, TRANSPOSED), (a, TRANSPOSED, incoming, PLAIN))
    return timer_of_products((a, PLAIN, b, PLAIN))
