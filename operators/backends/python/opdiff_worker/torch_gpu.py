"""The GPU that PyTorch runs on: its clock, its memory and the kernels that a call launches."""

import functools
import os
import re
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch

from .clock import Clock
from .framework import missing_gpu

Call = Callable[[], Any]
# nvbench advises at most about 32 launches on a held stream, and a call may make a few.
MOST_HELD_CALLS = 8
LONGEST_LAUNCHING_NS = 500_000  # of the calls in one hold, unless one alone takes longer
HOLD_ATTEMPTS = 4
CYCLES_A_NS = 2
LONGEST_KERNEL_NAME = 100
NAMESPACES = re.compile(r"^void |at::native::|\(anonymous namespace\)::")


class Gpu:
    def __init__(self, ordinal: int) -> None:
        if ordinal >= torch.cuda.device_count():
            raise missing_gpu("torch", ordinal)
        torch.cuda.set_device(ordinal)
        self.device = torch.device("cuda", ordinal)
        self.details = {
            "gpu": torch.cuda.get_device_name(),
            "cudnn": str(torch.backends.cudnn.version()),
        }
        self.users_tf32: tuple[bool, bool] | None = None
        self.forget_row()

    def forget_row(self) -> None:
        self.launch_ns = 0
        self.is_holdable = True
        if self.users_tf32:
            torch.backends.cuda.matmul.allow_tf32, torch.backends.cudnn.allow_tf32 = self.users_tf32

    def allow_tf32(self, is_allowed: bool) -> None:
        """It lasts for this row. A script or a model keeps its own choice."""
        matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
        self.users_tf32 = self.users_tf32 or (matmul.allow_tf32, cudnn.allow_tf32)
        matmul.allow_tf32 = cudnn.allow_tf32 = is_allowed

    def wait(self) -> None:
        torch.cuda.synchronize()

    def mark_memory(self) -> None:
        torch.cuda.reset_peak_memory_stats()
        self.marked_bytes: int = torch.cuda.memory_allocated()

    def peak_bytes(self) -> int:
        return int(torch.cuda.max_memory_allocated() - self.marked_bytes)

    def flush_l2(self) -> None:
        """Twice its size is written, since the cache does not always evict the oldest line."""
        cache_bytes = torch.cuda.get_device_properties(self.device).L2_cache_size
        torch.zeros(2 * cache_bytes, dtype=torch.uint8, device=self.device)
        self.wait()

    def call_time_ns(self, call: Call, calls: int, clock: Clock) -> int:
        self.wait()
        start_ns = clock()
        for _ in range(calls):
            call()
            self.wait()
        return clock() - start_ns

    def between_events(self, call: Call, calls: int, hold_ns: int) -> tuple[int, bool]:
        """Gives the calls' time, and whether the stream was held until all were launched."""
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(CYCLES_A_NS * hold_ns)
        start.record()
        for _ in range(calls):
            call()
        end.record()
        was_held = not start.query()
        end.synchronize()
        return round(1e6 * start.elapsed_time(end)), was_held

    def held_time_ns(self, call: Call, calls: int) -> int:
        """A call that waits for the GPU cannot be held, however long the hold is."""
        for attempt in range(HOLD_ATTEMPTS if self.is_holdable else 0):
            hold_ns = (2 << attempt) * (calls + 2) * self.launch_ns
            elapsed_ns, was_held = self.between_events(call, calls, hold_ns)
            if was_held:
                return elapsed_ns
        self.is_holdable = False
        return self.between_events(call, calls, 0)[0]

    def launching_ns(self, call: Call) -> int:
        self.wait()
        start_ns = time.perf_counter_ns()
        call()
        return time.perf_counter_ns() - start_ns

    def kernel_time_ns(self, call: Call, calls: int) -> int:
        """The stream sleeps for a little longer than it takes to launch the calls behind it."""
        self.launch_ns = self.launch_ns or min(self.launching_ns(call) for _ in range(3))
        step = max(1, min(MOST_HELD_CALLS, LONGEST_LAUNCHING_NS // self.launch_ns))
        self.wait()
        return sum(self.held_time_ns(call, min(step, left)) for left in range(calls, 0, -step))

    def disturbance(self) -> str:
        held = "the stream could not be held, so kernel time includes launching"
        return "" if self.is_holdable else held

    def profile(self, action: Call) -> list[Any]:
        kinds = torch.profiler.ProfilerActivity
        self.wait()
        with torch.profiler.profile(activities=[kinds.CPU, kinds.CUDA]) as profile:
            action()
            self.wait()
        return list(profile.events())

    def launches(self, call: Call, calls: int) -> list[tuple[str, int]]:
        """Gives the name and the time of each kernel and copy that the calls make."""

        def make_calls() -> None:
            for _ in range(calls):
                call()

        return [
            (NAMESPACES.sub("", event.name)[:LONGEST_KERNEL_NAME], device_ns(event))
            for event in self.profile(make_calls)
            if is_on_gpu(event) and not getattr(event, "is_user_annotation", False)
        ]

    def kernels_ns(self, call: Call, calls: int) -> dict[str, float]:
        """Gives each kernel's time in one call."""
        times_ns: Counter[str] = Counter()
        for name, ns in self.launches(call, calls):
            times_ns[name] += ns
        return {name: ns / calls for name, ns in times_ns.items()}


def is_on_gpu(event: Any) -> bool:
    return bool(event.device_type == torch.autograd.DeviceType.CUDA)


def device_ns(event: Any) -> int:
    """For an event of the host, it is that of the kernels that were launched within it."""
    is_recent = hasattr(event, "device_time_total")  # from 2.4
    return int(1000 * (event.device_time_total if is_recent else event.cuda_time_total))


@functools.cache
def current_gpu() -> Gpu | None:
    kind, _, ordinal = os.environ.get("OPDIFF_DEVICE", "cpu").partition(":")
    return Gpu(int(ordinal or 0)) if kind == "cuda" else None


def placed(value: Any) -> Any:
    """Moves a tensor or a module to the build's device."""
    gpu = current_gpu()
    is_movable = isinstance(value, torch.Tensor | torch.nn.Module)
    return value.to(gpu.device) if gpu and is_movable else value


def waiting_source(source: str) -> str:
    """Makes a reproducer's call() wait for the GPU."""
    if not source or not current_gpu():
        return source
    return (
        source
        + "import torch\nlaunch = call\ncall = lambda: (launch(), torch.cuda.synchronize())[0]\n"
    )
