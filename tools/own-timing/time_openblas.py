"""A BLAS library has no timer of its own, so this is timeit around cblas_sgemm."""

import ctypes
import sys
from typing import Any

import numpy as np

from workloads import SHAPES, report, timeit_ns, values

SGEMM = ctypes.CDLL(sys.argv[2]).cblas_sgemm
MATRIX: list[Any] = [ctypes.c_void_p, ctypes.c_int]
SGEMM.argtypes = [*[ctypes.c_int] * 6, ctypes.c_float, *MATRIX, *MATRIX, ctypes.c_float, *MATRIX]
ROW_MAJOR, PLAIN, TRANSPOSED = 101, 111, 112


def products_ns(*products: tuple[Any, int, Any, int]) -> float:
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
    return timeit_ns(lambda: [SGEMM(*arguments) for arguments in calls])


def time_passes_ns(op: str) -> tuple[float, float]:
    a, b, incoming = (values(SHAPES[op][0]) for _ in range(3))
    return products_ns((a, PLAIN, b, PLAIN)), products_ns(
        (incoming, PLAIN, b, TRANSPOSED), (a, TRANSPOSED, incoming, PLAIN)
    )


report(time_passes_ns, ["dot", "batch_dot"])
