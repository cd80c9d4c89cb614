"""Watches the ATen calls of a model as it runs: which they are, their times and their results."""

import re
import sys
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from .aten_case import case_of_call
from .aten_program import has_any_values, tensors_in
from .clock import Clock
from .generated import FUSED_KERNEL
from .results import Result, tensor_result
from .torch_gpu import Gpu, current_gpu, device_ns, is_on_gpu

TRACED_VALUES = 4096
MOST_TRACED_CALLS = 20_000
# A call that launches no kernel, such as a view, is given this time.
LEAST_GPU_CALL_NS = 1


class Watcher(TorchDispatchMode):  # type: ignore[misc]
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Else the first call imports the compiler, which takes seconds."""
        return False


@dataclass
class RecordedCall:
    overload: Any
    case: str
    caller: str


class Recorder(Watcher):
    """Hooks on the modules would take some of them off their fused paths, so it reads the stack."""

    def __init__(self, model: Any, keeps_results: bool = False) -> None:
        super().__init__()
        modules = model.named_modules() if isinstance(model, torch.nn.Module) else []
        self.names = {id(module): name for name, module in modules if name}
        self.keeps_results = keeps_results
        self.calls: list[RecordedCall] = []
        self.results: list[Result] = []
        self.counts: Counter[str] = Counter()

    def caller(self) -> str:
        frame: FrameType | None = sys._getframe()
        while frame := frame and frame.f_back:
            owner = frame.f_locals.get("self")
            if isinstance(owner, torch.nn.Module):
                return str(self.names.get(id(owner), type(owner).__name__))
            if frame.f_code.co_name == "training_step":
                return "the loss or the update"
            if frame.f_code.co_name == "backward":
                return "the backward pass"
        # For a GPU, autograd has a thread of its own, without those frames.
        return "" if threading.current_thread() is threading.main_thread() else "the backward pass"

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        call = RecordedCall(func, case_of_call(func, args, kwargs or {}), self.caller())
        self.calls.append(call)
        output = func(*args, **(kwargs or {}))
        # A view shows what an earlier call wrote, or has yet to write.
        is_traced = self.keeps_results and not has_any_values(func) and not func.is_view
        if is_traced and len(self.results) < MOST_TRACED_CALLS:
            name = call.case + (f" in {call.caller}" if call.caller else "")
            self.counts[name] += 1
            name += f" (its call {self.counts[name]})" if self.counts[name] > 1 else ""
            self.results += [
                tensor_result(name, each, TRACED_VALUES) for each in tensors_in(output)[:1]
            ]
        return output


class Follower(Watcher):
    """Spelling a call would disturb the next one, so calls are known by their place in the pass."""

    def __init__(self, recorded: list[RecordedCall]) -> None:
        super().__init__()
        self.expected = iter(recorded)

    def next_case(self, func: Any, args: Any, kwargs: dict[str, Any]) -> str:
        call = next(self.expected, None)
        if call and call.overload is func:
            return call.case
        self.expected = iter([])
        return case_of_call(func, args, kwargs)


class Timer(Follower):
    def __init__(self, recorded: list[RecordedCall], clock: Clock, times_ns: Counter[str]) -> None:
        super().__init__(recorded)
        self.clock = clock
        self.times_ns = times_ns

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        clock, kwargs = self.clock, kwargs or {}
        case = self.next_case(func, args, kwargs)
        start_ns = clock()
        output = func(*args, **kwargs)
        self.times_ns[case] += clock() - start_ns
        return output


class Marker(Follower):
    """Puts each call into a range of the profiler. `cases` gets each range's case by its name."""

    def __init__(self, recorded: list[RecordedCall], cases: dict[str, str]) -> None:
        super().__init__(recorded)
        self.cases = cases

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = f"call {len(self.cases)}"
        self.cases[name] = self.next_case(func, args, kwargs or {})
        with torch.profiler.record_function(name):
            return func(*args, **(kwargs or {}))


def gpu_calls_ns(
    gpu: Gpu, watch: Callable[[Marker], Any], recorded: list[RecordedCall], passes: int
) -> Counter[str]:
    """A call returns before its kernels have run, so it is given their time and not its own."""
    cases: dict[str, str] = {}
    times_ns: Counter[str] = Counter()
    for event in gpu.profile(lambda: [watch(Marker(recorded, cases)) for _ in range(passes)]):
        if event.name in cases and not is_on_gpu(event):
            times_ns[cases[event.name]] += max(device_ns(event), LEAST_GPU_CALL_NS)
    return times_ns


def gpu_kernel_case(name: str) -> str:
    if fused := FUSED_KERNEL.fullmatch(name):
        return f"inductor.{fused[1]}"
    return "cuda." + re.sub(r"\W+", "_", name).strip("_")


def kernel_case(event: Any) -> str:
    """It is empty for an event that only holds others."""
    if fused := FUSED_KERNEL.fullmatch(event.name):
        return f"inductor.{fused[1]}"
    if not re.fullmatch(r"\w+::\w+", event.name) or event.name.startswith("autograd"):
        return ""
    shapes = ["x".join(map(str, each)) for each in event.input_shapes or [] if each]
    inputs = re.sub(r"[^\w+]", "", "+".join(shapes))
    return str(event.name).replace("::", ".") + (f":inputs={inputs}" if inputs else "")


def profile_kernels(call: Callable[[], Any], calls: int) -> list[tuple[str, int]]:
    """A dispatch mode would undo the compilation, so the profiler times the outermost kernels."""
    if gpu := current_gpu():
        return [(gpu_kernel_case(name), ns) for name, ns in gpu.launches(call, calls)]
    with torch.autograd.profiler.profile(record_shapes=True) as profile:
        for _ in range(calls):
            call()
    kernels = []
    for event in profile.function_events:
        parent = event.cpu_parent
        while parent and not kernel_case(parent):
            parent = parent.cpu_parent
        if not parent and (case := kernel_case(event)):
            kernels.append((case, round(1000 * event.cpu_time_total)))
    return kernels
