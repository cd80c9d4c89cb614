"""Prepared is one operator call in a framework, with its tensors wrapped and ready to be timed."""

import functools
from collections.abc import Callable

import numpy as np

from .computations import COMPUTATIONS, Computation
from .framework import Framework, Tensor
from .messages import UnsupportedError
from .protocol import Array, Call, in_type_of


class Prepared:
    """A framework allocates its results in each call, so that is part of the time."""

    def __init__(self, framework: Framework, call: Call) -> None:
        make = framework.own_computation(call.op) or COMPUTATIONS.get(call.op)
        if make is None:
            raise UnsupportedError(f"this framework's worker has no {call.op}")
        self.framework = framework
        self.call = call
        framework.allow_tf32(call.params.get("precision") == "tf32")
        self.computation: Computation = make(framework, call)
        gradient_count = len(call.outputs) if call.is_backward else 0
        data, *others = self.computation.arguments
        arguments = [
            framework.wrap(array, index < gradient_count)
            for index, array in enumerate([self.laid_out(data), *others])
        ]
        self.results: Tensor = None
        self.compute: Callable[[], Tensor] = functools.partial(
            self.computation.function, *arguments
        )
        if call.is_backward:
            self.compute = framework.gradients(
                self.computation.function, arguments, gradient_count, self.laid_out(call.inputs[-1])
            )
            if self.computation.stretches_gradient:
                self.compute = framework.materialised(self.compute)

    def laid_out(self, array: Array) -> Array:
        return (
            np.ascontiguousarray(np.moveaxis(array, 1, -1))
            if self.computation.moves_channels
            else array
        )

    def download(self) -> None:
        results = self.results if isinstance(self.results, list | tuple) else [self.results]
        for index, (result, output) in enumerate(zip(results, self.call.outputs, strict=True)):
            is_zero = self.call.is_backward and index in self.computation.zero_gradients
            values = np.zeros_like(output) if is_zero else self.framework.to_array(result)
            if self.call.is_backward and index == self.computation.arranged_gradient:
                values = (self.computation.restore or self.framework.restore_weight)(values)
            is_moved = index == 0 and self.computation.moves_channels
            target = np.moveaxis(output, 1, -1) if is_moved else output
            target[...] = in_type_of(output, values).reshape(target.shape)

    def make_calls(self, calls: int, timing: str) -> None:
        compute = self.compute
        if self.framework.gpu is None:
            for _ in range(calls):
                self.results = None
                self.results = compute()
            return
        for _ in range(calls):
            if timing == "end-to-end":
                for array in self.call.inputs:
                    self.framework.wrap(array)
            self.results = compute()
            if timing == "end-to-end":
                self.download()
            if timing != "kernel":
                self.framework.wait_for_gpu()
        self.framework.wait_for_gpu()
