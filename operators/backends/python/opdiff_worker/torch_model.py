"""A PyTorch model: the row of the whole, and a row for each distinct call in it."""

import ast
import functools
import inspect
import os
import sys
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_map

from .aten_case import parse_case
from .aten_program import tensors_in
from .aten_tensors import parse_type
from .clock import Clock
from .messages import UnsupportedError, WordedError
from .model_parts import by_part, callers_text, whole_case
from .own_program import ListedRow, OwnProgram, UserFile
from .results import Result, results_of, tensor_result
from .torch_calls import RecordedCall, Recorder, Timer, gpu_calls_ns, profile_kernels
from .torch_framework import pin_openmp_threads
from .torch_gpu import current_gpu, placed
from .user_code import load_module, preamble_of, seed_generators, variable_for

CONTRACT = "define model(), which returns a module and its inputs, as in `return net, (x,)`"
CHOICES = {"mode": ("inference", "training"), "precision": ("f32", "f64", "bf16", "f16")}


def literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def training_step(net, args, kwargs):  # type: ignore[no-untyped-def]
    """Its source goes into reproducers too, so it stands alone."""
    output = net(*args, **kwargs)
    loss = output.get("loss") if isinstance(output, dict) else None
    if loss is None:
        leaves = torch.utils._pytree.tree_flatten(output)[0]
        leaves = [each for each in leaves if getattr(each, "requires_grad", False)]
        if not leaves:
            raise RuntimeError("no output of the model has a gradient")
        loss = leaves[0] if leaves[0].dim() == 0 else leaves[0].square().mean()
    loss.backward()
    weights = [each for each in getattr(net, "parameters", list)() if each.grad is not None]
    gradients = [each.grad for each in weights]
    with torch.no_grad():
        for weight in weights:
            weight.add_(weight.grad, alpha=0)  # SGD at a rate of 0, so that every step is alike
            weight.grad = None
    return loss, gradients


def unpack(made: Any, path: Path) -> tuple[Any, tuple[Any, ...], dict[str, Any]]:
    if not isinstance(made, tuple | list) or len(made) != 2 or not callable(made[0]):
        raise WordedError(f"{path.name}: model() returns {type(made).__name__}; {CONTRACT}")
    net, inputs = made
    if isinstance(inputs, Mapping):
        return net, (), dict(inputs)
    return net, tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,), {}


class TorchModel(UserFile):
    def __init__(self, path: Path, settings: dict[str, str], scratch: Path) -> None:
        # Each side compiles once, and its later workers find the kernels in this cache. A pool of
        # compilers would still be starting while they are timed.
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(scratch / "inductor")
        os.environ["TORCHINDUCTOR_CPP_ENABLE_KERNEL_PROFILE"] = "1"
        os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
        pin_openmp_threads()
        self.path, self.preamble = path, preamble_of(path)
        self.compiled_mark = scratch / "compiled"
        make = getattr(load_module(path), "model", None)
        if not inspect.isroutine(make) and not isinstance(make, functools.partial):
            raise WordedError(f"{path.name} has no function model(); {CONTRACT}")
        parameters = inspect.signature(make).parameters
        self.variables = (*parameters, *CHOICES)
        self.options = {name: literal(settings[name]) for name in parameters if name in settings}
        self.choices = self.read_choices(settings)
        self.case = whole_case(path, self.options | self.choices)
        self.is_training = self.choices.get("mode") == "training"
        seed_generators()
        self.net, self.args, self.kwargs = unpack(make(**self.options), path)
        self.adapt()
        self.inputs = tensors_in([self.args, self.kwargs])
        self.first_inputs = [each.detach().clone() for each in self.inputs]

    def read_choices(self, settings: dict[str, str]) -> dict[str, str]:
        chosen = {name: settings[name].lower() for name in CHOICES if name in settings}
        for name, value in chosen.items():
            if value not in CHOICES[name] and name not in self.options:
                raise WordedError(f"--set {name}: write one of {', '.join(CHOICES[name])}")
        return {name: value for name, value in chosen.items() if value in CHOICES[name][1:]}

    def adapt(self) -> None:
        dtype = parse_type(self.choices["precision"]) if "precision" in self.choices else None
        if isinstance(self.net, torch.nn.Module):
            self.net.train(self.is_training).to(dtype)

        def cast(each: Any) -> Any:
            is_real = isinstance(each, torch.Tensor) and each.is_floating_point()
            return each.to(dtype) if is_real else each

        if current_gpu():
            placed(self.net)
            self.args, self.kwargs = tree_map(placed, (self.args, self.kwargs))
        if dtype:
            self.args, self.kwargs = tree_map(cast, (self.args, self.kwargs))

    def call(self) -> Any:
        if self.is_training:
            return training_step(self.net, self.args, self.kwargs)  # type: ignore[no-untyped-call]
        with torch.no_grad():
            return self.net(*self.args, **self.kwargs)

    def restore_inputs(self) -> bool:
        """Says whether the model had changed them."""
        changed = [
            (now, first)
            for now, first in zip(self.inputs, self.first_inputs, strict=True)
            if now._version > 0 and not torch.equal(now, first)
        ]
        for now, first in changed:
            now.detach().copy_(first)
        return bool(changed)

    def watch(self, watcher: Any) -> Any:
        """Which calls a pass makes may depend on its inputs and on chance."""
        self.restore_inputs()
        torch.default_generator.manual_seed(0)
        if current_gpu():
            torch.cuda.manual_seed(0)
        with watcher:
            self.call()
        return watcher

    @functools.cached_property
    def recorded(self) -> list[RecordedCall]:
        return list(self.watch(Recorder(self.net)).calls)

    def time_parts_ns(self, calls: int, clock: Clock) -> Counter[str]:
        times_ns: Counter[str] = Counter()
        if self.compiled_mark.exists():
            for case, ns in profile_kernels(self.call, calls):
                times_ns[case] += ns
            return times_ns
        recorded = self.recorded
        if gpu := current_gpu():
            return gpu_calls_ns(gpu, self.watch, recorded, calls)
        for _ in range(calls):
            self.watch(Timer(recorded, clock, times_ns))
        return times_ns

    def reproducer(self) -> str:
        code = f"import torch\nnet, inputs = {variable_for(self.path)}.model(**{self.options!r})\n"
        code += "kwargs = dict(inputs) if hasattr(inputs, 'keys') else {}\n"
        code += (
            "args = () if kwargs else inputs if isinstance(inputs, (tuple, list)) else [inputs]\n"
        )
        if isinstance(self.net, torch.nn.Module):
            code += f"net.train({self.is_training})\n"
        if current_gpu():
            code += (
                "place = lambda x: x.cuda() if hasattr(x, 'cuda') else x\n"
                "net, args, kwargs = torch.utils._pytree.tree_map(place, (net, args, kwargs))\n"
            )
        if "precision" in self.choices:
            dtype = parse_type(self.choices["precision"])
            code += (
                f"cast = lambda x: x.to({dtype}) if torch.is_tensor(x) and x.is_floating_point() "
                "else x\nargs, kwargs = torch.utils._pytree.tree_map(cast, (args, kwargs))\n"
                f"if isinstance(net, torch.nn.Module):\n    net.to({dtype})\n"
            )
        if not self.is_training:
            return code + "call = torch.no_grad()(lambda: net(*args, **kwargs))\n"
        step = inspect.getsource(training_step).splitlines(keepends=True)
        code += "def training_step(net, args, kwargs):\n" + "".join(step[2:])
        return code + "call = lambda: training_step(net, args, kwargs)\n"

    def part_rows(self) -> list[ListedRow]:
        callers: dict[str, list[str]] = {}
        if is_compiled := self.compiled_mark.exists():
            calls = [(case, "") for case, _ in profile_kernels(self.call, 1)]
        else:
            calls = [(each.case, each.caller) for each in self.recorded]
        for case, caller in calls:
            callers.setdefault(case, []).append(caller)
        passes = [self.time_parts_ns(1, time.perf_counter_ns) for _ in range(3)]
        rows = []
        for case, names in callers.items():
            source = "" if is_compiled else replay_source(case)
            call_ns = min(each[case] for each in passes) // len(names)
            role = "call" if source else "kernel"
            rows.append(ListedRow(case, source, role, len(names), call_ns, callers_text(names)))
        return rows

    def rows(self) -> list[ListedRow]:
        program = ModelProgram(self)
        first_ns, *later_ns = (program.time_calls_ns(1, time.perf_counter_ns) for _ in range(3))
        whole = ListedRow(self.case, self.reproducer(), "model", ns=min(later_ns), with_parts=True)
        dynamo = sys.modules.get("torch._dynamo.utils")
        if dynamo and dynamo.counters["stats"]["unique_graphs"]:
            self.compiled_mark.touch()
            whole.figures_ns["compile time"] = first_ns - whole.ns
        try:
            return [whole, *self.part_rows()]
        except Exception as error:
            cause = " ".join(str(error).split())[:200]
            self.warning = f"the model's calls could not be recorded, so it is timed whole: {cause}"
            return [whole]

    def prepare(self, case: str, in_parts: bool) -> OwnProgram | None:
        if case != self.case:
            return None
        return PartsProgram(self) if in_parts else ModelProgram(self)


def replay_source(case: str) -> str:
    """It is empty for a call that cannot be made outside the model."""
    try:
        return parse_case(case).source() if case.startswith("aten.") else ""
    except (WordedError, UnsupportedError):
        return ""


class ModelProgram(OwnProgram):
    is_sliceable = True

    def __init__(self, model: TorchModel) -> None:
        super().__init__(model.call)
        self.model = model
        self.gpu = current_gpu()

    def restore_inputs(self) -> None:
        if self.model.restore_inputs():
            self.caveat = "the model changes its inputs, so they are restored before each batch"

    def time_calls_ns(self, calls: int, clock: Clock) -> int:
        self.restore_inputs()
        return super().time_calls_ns(calls, clock)

    def results(self, kind: str) -> list[Result]:
        model = self.model
        self.restore_inputs()
        if kind == "trace" and not model.compiled_mark.exists():
            return list(model.watch(Recorder(model.net, keeps_results=True)).results)
        if kind != "plain":
            return []
        if not model.is_training:
            return results_of("output", model.call())
        # Rounding can flip a ReLU, which moves single gradients far more than their norms.
        loss, gradients = model.call()
        norms = torch.stack([each.norm() for each in gradients] or [loss])
        return [tensor_result("loss", loss), tensor_result("the gradients' norms", norms)]


class PartsProgram(ModelProgram):
    """A batch makes its calls twice: plainly for its own time, then watched for the parts'."""

    def __init__(self, model: TorchModel) -> None:
        super().__init__(model)
        self.batches_ns: list[Counter[str]] = []
        # The profiler's clock runs on while the process is stopped.
        self.is_sliceable = not model.compiled_mark.exists()

    def make_first_call(self) -> None:
        self.warm_up(1, time.perf_counter_ns)
        self.model.time_parts_ns(0, time.perf_counter_ns)  # records the calls

    def warm_up(self, calls: int, clock: Clock) -> None:
        super().time_calls_ns(calls, clock)

    def time_calls_ns(self, calls: int, clock: Clock) -> int:
        whole_ns = super().time_calls_ns(calls, clock)
        self.batches_ns.append(self.model.time_parts_ns(calls, clock))
        return whole_ns

    def part_batches_ns(self) -> dict[str, list[int]]:
        return by_part(self.batches_ns)
