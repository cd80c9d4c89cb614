"""A row whose tensors the worker makes itself: an ATen case, a model, or a script's function."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .clock import Clock, return_to_first_cpu, running_clock, with_delay_ns
from .messages import Message, UnsupportedError
from .results import Result, results_of

if TYPE_CHECKING:
    from .torch_gpu import Gpu


class OwnProgram:
    gpu: Gpu | None = None
    timing = "call"
    is_sliceable = False
    caveat = ""  # why its results or its times mean less than usual

    def __init__(self, call: Callable[[], Any]) -> None:
        self.call = call

    def kernel(self) -> str:
        return ""

    def make_first_call(self) -> None:
        """It may compile or load something, and so is never among the timed calls."""
        self.time_calls_ns(1, time.perf_counter_ns)

    def time_calls_ns(self, calls: int, clock: Clock) -> int:
        call = self.call
        if self.gpu and self.timing == "kernel":
            return self.gpu.kernel_time_ns(call, calls)
        if self.gpu:
            return self.gpu.call_time_ns(call, calls, clock)
        start_ns = clock()
        for _ in range(calls):
            call()
        return clock() - start_ns

    def warm_up(self, calls: int, clock: Clock) -> None:
        self.time_calls_ns(calls, clock)

    def evict_from_caches(self) -> None:
        raise UnsupportedError("opdiff does not know this row's tensors; leave out --cold")

    def time_batches_ns(self, request: Message) -> list[int]:
        clock, calls = running_clock(request), int(request["calls"])
        self.timing = request["timing"]

        def cold_call_ns() -> int:
            self.evict_from_caches()
            return self.time_calls_ns(1, clock)

        def batch_ns() -> int:
            if request["cold"] == "1":
                return sum(cold_call_ns() for _ in range(calls))
            return self.time_calls_ns(calls, clock)

        return_to_first_cpu()
        if warmup_calls := int(request["warmup"]):
            self.warm_up(warmup_calls, clock)
        return [with_delay_ns(batch_ns(), request, clock) for _ in range(int(request["batches"]))]

    def results(self, kind: str) -> list[Result]:
        """`kind` is plain, exact or trace, as in docs/protocol.md."""
        return results_of("result", self.call()) if kind == "plain" else []

    def part_batches_ns(self) -> dict[str, list[int]]:
        """Each part's time in every batch since the program was prepared."""
        return {}

    def close(self) -> None:
        """Undoes what preparing it did."""


@dataclass
class ListedRow:
    case: str
    reproducer: str = ""  # Python that defines call(), after its file's preamble
    role: str = "plain"  # or model, call or kernel
    calls: int = 0  # in one pass through the model
    ns: int = 0  # a first estimate of one call
    callers: str = ""
    with_parts: bool = False  # a model's batches are of the whole, even where its parts are timed
    figures_ns: dict[str, int] = field(default_factory=dict)


class UserFile:
    """A script or a model that has been loaded."""

    preamble = ""
    variables: tuple[str, ...] = ()  # that --set may give
    warning = ""

    def rows(self) -> list[ListedRow]:
        raise NotImplementedError

    def prepare(self, case: str, in_parts: bool) -> OwnProgram | None:
        """Gives nothing for a case that is not this file's."""
        raise NotImplementedError
