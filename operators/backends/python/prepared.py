"""One call, ready to be timed."""

from __future__ import annotations

import ctypes
import functools
import os
import time
from collections.abc import Callable

import numpy as np

from computations import COMPUTATIONS
from framework import Framework, Tensor
from protocol import INPUTS_FD, Call, Mapping, Message, UnsupportedError

# Twice the largest L2 cache of any GPU.
L2_FILLER_FLOATS = 64_000_000


def running_clock(stopped_offset: int | None) -> Callable[[], int]:
    """Nanoseconds, without those for which the coordinator has stopped this process."""
    if stopped_offset is None:
        return time.perf_counter_ns
    stopped_ns = np.asarray(Mapping(INPUTS_FD, stopped_offset, (1,), "<i8"))

    def read_ns() -> int:
        while True:
            before_ns = int(stopped_ns[0])
            wall_ns = time.perf_counter_ns()
            if stopped_ns[0] == before_ns:
                return wall_ns - before_ns

    return read_ns


def return_to_first_cpu() -> None:
    """As in the SDK: woken on a helper thread's CPU, this one could share it for many calls."""
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cpus)})
    os.sched_setaffinity(0, cpus)


class Prepared:
    """A framework allocates its results in each call, so that is part of the time."""

    def __init__(self, framework: Framework, call: Call, eviction_library: str) -> None:
        if call.op not in COMPUTATIONS:
            raise UnsupportedError(f"the Python worker has no {call.op}")
        self.framework = framework
        self.call = call
        self.eviction_library = eviction_library
        framework.allow_tf32(call.params.get("precision") == "tf32")
        self.computation = COMPUTATIONS[call.op](framework, call)
        gradient_count = len(call.outputs) if call.is_backward else 0
        arguments = [
            framework.wrap(array, index < gradient_count)
            for index, array in enumerate(self.computation.arguments)
        ]
        self.results: Tensor = None
        self.compute: Callable[[], Tensor] = functools.partial(
            self.computation.function, *arguments
        )
        if call.is_backward:
            self.compute = framework.gradients(
                self.computation.function, arguments, gradient_count, call.inputs[-1]
            )
            if self.computation.stretches_gradient:
                self.compute = framework.materialised(self.compute)

    def download(self) -> None:
        results = self.results if isinstance(self.results, list | tuple) else [self.results]
        for index, (result, output) in enumerate(zip(results, self.call.outputs, strict=True)):
            is_zero = self.call.is_backward and index in self.computation.zero_gradients
            values = np.zeros_like(output) if is_zero else self.framework.to_array(result)
            if self.call.is_backward and index == self.computation.arranged_gradient:
                values = self.framework.restore_weight(values)
            output[...] = values.reshape(output.shape)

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

    @functools.cached_property
    def evict_from_caches(self) -> Callable[[], None]:
        if self.framework.gpu is not None:
            filler = self.framework.wrap(np.zeros(L2_FILLER_FLOATS, np.float32))

            def fill_l2() -> None:
                _ = filler * 2.0
                self.framework.wait_for_gpu()

            return fill_l2

        evict = ctypes.CDLL(self.eviction_library).opdiff_evict_from_caches

        def evict_inputs() -> None:
            for array in self.call.inputs:
                evict(ctypes.c_void_p(array.ctypes.data), ctypes.c_size_t(array.nbytes))

        return evict_inputs

    def time_batches_ns(self, request: Message) -> list[int]:
        clock = running_clock(int(request["stopped"]) if request.every("stopped") else None)
        timing, delay = request["timing"], float(request["delay"])

        def time_calls_ns(calls: int) -> int:
            uses_gpu_clock = timing == "kernel" and self.framework.gpu is not None
            elapsed_ns = self.framework.gpu_time_ns(self.compute, calls) if uses_gpu_clock else None
            if elapsed_ns is None:
                start_ns = clock()
                self.make_calls(calls, timing)
                elapsed_ns = clock() - start_ns
            end_ns, spun_ns = clock(), 0
            while spun_ns < delay * elapsed_ns:
                spun_ns = clock() - end_ns
            return elapsed_ns + spun_ns

        def cold_call_ns() -> int:
            self.evict_from_caches()
            return time_calls_ns(1)

        return_to_first_cpu()
        self.make_calls(int(request["warmup"]), timing)
        calls, is_cold = int(request["calls"]), request["cold"] == "1"
        return [
            sum(cold_call_ns() for _ in range(calls)) if is_cold else time_calls_ns(calls)
            for _ in range(int(request["batches"]))
        ]
