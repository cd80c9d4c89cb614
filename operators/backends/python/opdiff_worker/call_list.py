"""Program is the list of calls that opdiff asked for. This module prepares and times it."""

import ctypes
import functools
import gc
import time
from collections.abc import Callable

import numpy as np

from .clock import return_to_first_cpu, running_clock, with_delay_ns
from .framework import Framework
from .messages import Message
from .prepared import Prepared
from .protocol import Call

# Twice the largest L2 cache of any GPU.
L2_FILLER_FLOATS = 64_000_000
# As in the cuda backend: Winograd's algorithm and the FFT magnify rounding errors.
TRANSFORM_ERROR_GROWTH = 8


class Program:
    """As in the SDK, only the check and step() pass the calls' results along."""

    def __init__(self, framework: Framework, calls: list[Call], eviction_library: str) -> None:
        self.framework = framework
        self.calls = calls
        self.eviction_library = eviction_library
        self.prepare()

    def prepare(self) -> None:
        self.prepared: list[Prepared] = []
        for call in self.calls:
            if self.prepared:
                self.prepared[-1].make_calls(1, "call")
                self.prepared[-1].download()
            self.prepared.append(Prepared(self.framework, call))

    def kernel(self) -> str:
        return "; ".join(dict.fromkeys(each.computation.name for each in self.prepared))

    def error_growth(self) -> int:
        """A framework hides cuDNN's choice, so this holds wherever it may be a transform."""

        def may_transform(call: Call) -> bool:
            return (
                call.op in ("Convolution", "Deconvolution")
                and set(call.params["kernel"].split("x")) != {"1"}
                and set(call.params.get("stride", "1").split("x")) == {"1"}
            )

        is_on_gpu = self.framework.gpu is not None
        return TRANSFORM_ERROR_GROWTH if is_on_gpu and any(map(may_transform, self.calls)) else 1

    def call(self) -> None:
        for each in self.prepared:
            each.compute()

    def upload(self) -> None:
        """The check has poisoned what the calls pass along."""
        if len(self.calls) > 1:
            self.prepare()

    def download(self) -> None:
        for each in self.prepared:
            each.download()

    def make_calls(self, calls: int, timing: str) -> None:
        if len(self.prepared) == 1:
            self.prepared[0].make_calls(calls, timing)
            return
        for _ in range(calls):
            for each in self.prepared:
                each.make_calls(1, timing)

    def gpu_time_ns(self, chosen: list[Prepared], calls: int, timing: str) -> int | None:
        if timing != "kernel" or self.framework.gpu is None:
            return None
        return self.framework.gpu_time_ns(lambda: [each.compute() for each in chosen], calls)

    def step_ns(self, request: Message) -> list[int]:
        """Each call is made anew, from what the tensors hold now."""
        first, times_ns = int(request["first"]), []
        return_to_first_cpu()
        for index in range(first, first + int(request["count"])):
            each = self.prepared[index] = Prepared(self.framework, self.calls[index])
            start_ns = time.perf_counter_ns()
            each.make_calls(1, "call")
            elapsed_ns = time.perf_counter_ns() - start_ns
            each.download()
            times_ns.append(self.gpu_time_ns([each], 1, request["timing"]) or elapsed_ns)
        gc.collect()
        return times_ns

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
            for array in (array for call in self.calls for array in call.inputs):
                evict(ctypes.c_void_p(array.ctypes.data), ctypes.c_size_t(array.nbytes))

        return evict_inputs

    def time_batches_ns(self, request: Message) -> list[int]:
        clock, timing = running_clock(request), request["timing"]

        def time_calls_ns(calls: int) -> int:
            elapsed_ns = self.gpu_time_ns(self.prepared, calls, timing)
            if elapsed_ns is None:
                start_ns = clock()
                self.make_calls(calls, timing)
                elapsed_ns = clock() - start_ns
            return with_delay_ns(elapsed_ns, request, clock)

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
