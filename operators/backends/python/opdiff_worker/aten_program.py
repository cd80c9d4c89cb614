"""Describes, checks and times one ATen case."""

import ctypes
import functools
import math
import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_flatten, tree_map

from .aten_case import AtenCase, parse_case
from .aten_tensors import Tensor, TensorSpec
from .messages import Message, UnsupportedError, WordedError
from .own_program import OwnProgram
from .results import F32_EPSILON, Result, form_of, results_of, tensor_result
from .torch_gpu import current_gpu, waiting_source

MISSING_KERNEL = re.compile("not implemented for|Could not run|not support|[Uu]nsupported")
# These leave their results as the allocator gave them.
UNWRITTEN = re.compile(r"(\w+_)?(empty|resize)(_\w*)?")
STATISTICS = re.compile(r"running_\w+")
# A result may be off by this many times what rounding the inputs once would do to it.
ROUNDINGS = 16
TF32_EPSILON = 2.0**-10
BACKWARD_SOURCE = """\
leaves = [x for each in args for x in (each if isinstance(each, list) else [each])]
leaves = [leaves[i].requires_grad_() for i in {indices}]
outputs = call()
outputs = outputs if isinstance(outputs, (list, tuple)) else [outputs]
outputs = [y for y in outputs if y is not None and y.requires_grad]
grads = [torch.randn_like(y) for y in outputs]
call = lambda: torch.autograd.grad(outputs, leaves, grads, retain_graph=True, allow_unused=True)
"""


def tensors_in(value: Any) -> list[Tensor]:
    return [each for each in tree_flatten(value)[0] if isinstance(each, torch.Tensor)]


def is_inexact(tensor: Tensor) -> bool:
    return bool(tensor.is_floating_point() or tensor.is_complex())


def has_any_values(overload: Any) -> bool:
    """Whether any result would be right, because it is random or not written."""
    name = overload._schema.name.partition("::")[2]
    is_random = torch.Tag.nondeterministic_seeded in overload.tags and "attention" not in name
    return is_random or bool(UNWRITTEN.fullmatch(name))


def make_values(case: AtenCase) -> dict[str, Any]:
    return case.map_tensors(lambda spec, place: spec.make(f"{case.name} {place}"))


def forward_call(case: AtenCase, values: dict[str, Any]) -> Callable[[], Any]:
    positional, named = case.split(values)
    if torch.Tag.inplace_view in case.overload.tags:
        # Such a call changes its tensor's shape, so each one gets a view of its own.
        return lambda: case.overload(positional[0].detach(), *positional[1:], **named)
    return functools.partial(case.overload, *positional, **named)


def backward_call(case: AtenCase, values: dict[str, Any], count: int) -> Callable[[], Any]:
    """It gives the gradients of the first `count` tensors that can have one."""
    leaves = [each.requires_grad_() for each in leaves_of(values)[:count]]
    outputs = [each for each in tensors_in(forward_call(case, values)()) if each.requires_grad]
    # They are rounded to 16 bits, and so are the same numbers in every precision.
    grads = [
        TensorSpec(tuple(each.shape), torch.bfloat16).make(f"grad {index}").to(each.dtype)
        for index, each in enumerate(outputs)
    ]
    return functools.partial(
        torch.autograd.grad, outputs, leaves, grads, retain_graph=True, allow_unused=True
    )


def leaves_of(values: dict[str, Any]) -> list[Tensor]:
    tensors = tensors_in([each for name, each in values.items() if not STATISTICS.fullmatch(name)])
    return list(filter(is_inexact, tensors))


def gradient_count(case: AtenCase) -> int:
    """Some arguments have no derivative, and those come last. It is 0 if none has one."""
    if case.overload._schema.is_mutable or case.axes.get("mode") == "inference":
        return 0
    for count in range(len(leaves_of(make_values(case))), 0, -1):
        try:
            if tensors_in(backward_call(case, make_values(case), count)()):
                return count
        except (RuntimeError, ValueError):
            continue
    return 0


def widened(value: Any, nudge: float = 0) -> Any:
    """In f64, and with each element moved by up to `nudge` of itself."""
    if isinstance(value, torch.dtype):
        return torch.float64 if value.is_floating_point else value
    if not isinstance(value, torch.Tensor) or not is_inexact(value):
        return value
    wide = value.to(torch.complex128 if value.is_complex() else torch.float64)
    noise = np.random.RandomState(0).uniform(-nudge, nudge, tuple(value.shape))
    return wide * torch.as_tensor(1 + noise).to(wide.device) if nudge else wide


def distance(exact: Result, other: Result) -> float:
    """It is measured as opdiff measures an error."""
    if exact.form != other.form:
        return math.inf
    is_finite = np.isfinite(exact.values) & np.isfinite(other.values)
    values, others = exact.values[is_finite], other.values[is_finite]
    if not values.size:
        return 0
    with np.errstate(all="ignore"):
        sizes = np.maximum(np.abs(values), max(np.sqrt(np.mean(values**2)), 1e-300))
        return float(np.max(np.abs(values - others) / sizes))


class AtenProgram(OwnProgram):
    is_sliceable = True

    def __init__(self, case: AtenCase, is_backward: bool, eviction_library: str) -> None:
        self.case = case
        self.eviction_library = eviction_library
        if gpu := current_gpu():
            gpu.allow_tf32(case.allows_tf32())
        self.count = gradient_count(case) if is_backward else 0
        if is_backward and not self.count:
            raise UnsupportedError("this build cannot differentiate it")
        if has_any_values(case.overload):
            self.caveat = "any values would be right, so only the results' shapes are compared"
        self.values = make_values(case)
        super().__init__(self.call_on(self.values))

    def call_on(self, values: dict[str, Any]) -> Callable[[], Any]:
        if self.count:
            return backward_call(self.case, values, self.count)
        return forward_call(self.case, values)

    def kernel(self) -> str:
        return str(self.case.overload)

    def make_first_call(self) -> None:
        try:
            super().make_first_call()
        except RuntimeError as error:
            if MISSING_KERNEL.search(str(error)):
                raise UnsupportedError(str(error).splitlines()[0]) from error
            raise

    def evict_from_caches(self) -> None:
        if self.gpu:
            self.gpu.flush_l2()
            return
        evict = ctypes.CDLL(self.eviction_library).opdiff_evict_from_caches
        for storage in (each.untyped_storage() for each in tensors_in(self.values)):
            evict(ctypes.c_void_p(storage.data_ptr()), ctypes.c_size_t(storage.nbytes()))

    def outputs_on(self, values: dict[str, Any]) -> list[Any]:
        """An operator that returns nothing has changed its arguments."""
        outputs = self.call_on(values)()
        return list(tree_flatten(tensors_in(values) if outputs is None else outputs)[0])

    def results_from(self, outputs: list[Any]) -> list[Result]:
        name, results = "gradient" if self.count else "output", []
        for index, output in enumerate(outputs):
            label = name if len(outputs) == 1 else f"{name} {index}"
            if not isinstance(output, torch.Tensor):
                results += [] if self.caveat else results_of(label, output)
            elif self.caveat:
                results.append(Result(label, form_of(output.shape)))
            else:
                results.append(tensor_result(label, output))
        return results

    def exact_results(self) -> list[Result]:
        """Gives the results in f64, each with the tolerance that its conditioning calls for."""
        inputs = tensors_in(self.values)
        outputs = self.outputs_on(make_values(self.case))
        types = [each.dtype for each in inputs + tensors_in(outputs) if is_inexact(each)]
        if self.caveat or not types or not any(map(is_inexact, inputs)):
            return []
        epsilon = max(torch.finfo(each).eps for each in types)
        if self.gpu and self.case.allows_tf32():
            epsilon = max(epsilon, TF32_EPSILON)

        def wide_results(nudge: float) -> list[Result]:
            values = tree_map(lambda each: widened(each, nudge), make_values(self.case))
            return self.results_from(self.outputs_on(values))

        try:
            exact, nudged = wide_results(0), wide_results(epsilon)
        except RuntimeError:
            return []
        if [each.form for each in exact] != [each.form for each in self.results_from(outputs)]:
            return []
        is_pointwise = torch.Tag.pointwise in self.case.overload.tags and not self.count
        terms = 1 if is_pointwise else max(each.numel() for each in inputs)
        usual = (32 + 8 * math.sqrt(terms)) * min(epsilon, F32_EPSILON)
        usual += 6 * epsilon if epsilon > F32_EPSILON else 0
        for result, other in zip(exact, nudged, strict=True):
            moved = distance(result, other) if isinstance(result.values, np.ndarray) else 0
            result.tolerance = min(usual + ROUNDINGS * moved, 1e30)
        return exact

    def results(self, kind: str) -> list[Result]:
        if kind == "plain":
            return self.results_from(self.outputs_on(make_values(self.case)))
        return self.exact_results() if kind == "exact" else []


def require_memory(case: AtenCase) -> None:
    """The check holds a few copies of the tensors, in f64 too."""
    counts: list[int] = []
    case.map_tensors(lambda spec, _: counts.append(spec.stored_count))
    needed_bytes, page_bytes = 40 * sum(counts), os.sysconf("SC_PAGE_SIZE")
    if needed_bytes > os.sysconf("SC_PHYS_PAGES") * page_bytes:
        raise WordedError(f"it needs about {needed_bytes / 1e9:.0f} GB of memory; shrink the case")


def describe(text: str) -> list[Message]:
    case = parse_case(text)
    require_memory(case)
    sources = {"forward": case.source()}
    try:
        forward_call(case, make_values(case))()
    except (RuntimeError, ValueError, IndexError, TypeError) as error:
        if not MISSING_KERNEL.search(str(error)):
            raise WordedError(f"torch refuses it: {' '.join(str(error).split())}") from error
    if count := gradient_count(case):
        values = make_values(case)
        leaves = {id(each) for each in leaves_of(values)[:count]}
        flat = [
            x for each in case.split(values)[0] for x in (each if type(each) is list else [each])
        ]
        indices = [index for index, each in enumerate(flat) if id(each) in leaves]
        sources["backward"] = sources["forward"] + BACKWARD_SOURCE.format(indices=indices)
    passes = [
        Message(
            "pass",
            [
                ("name", name),
                ("flops", 0),
                ("tolerance", 0),
                ("reproducer", waiting_source(source)),
            ],
        )
        for name, source in sources.items()
    ]
    return [*passes, Message("described", [("canonical", case.text()), ("complete", case.text())])]


def prepare(text: str, is_backward: bool, eviction_library: str) -> OwnProgram:
    return AtenProgram(parse_case(text), is_backward, eviction_library)
