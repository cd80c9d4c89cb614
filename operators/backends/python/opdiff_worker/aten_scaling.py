"""Enlarges a small valid ATen case, until its call is mostly kernel and hardly dispatch.

Nothing says which extents must agree, so it tries ways to scale them until PyTorch accepts one.
"""

import contextlib
import functools
import math
import random
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import torch

from .aten_case import AtenCase, parse_case
from .aten_program import forward_call, make_values, tensors_in
from .aten_tensors import TensorSpec
from .torch_gpu import current_gpu

ATTEMPTS = 8
LONGEST_CALL_NS = 6_000_000
ALL_AXES = 64
TRIAL_PART = 16
SHAPE_ARGUMENTS = re.compile(r".*(size|sizes|shape|lengths|steps|count)|[NCnms]|HxW")
REFUSALS = (RuntimeError, ValueError, IndexError, TypeError, MemoryError)


def specs_in(case: AtenCase) -> list[TensorSpec]:
    values = [x for each in case.given.values() for x in (each if type(each) is list else [each])]
    return [each for each in values if isinstance(each, TensorSpec)]


def shapes_in(case: AtenCase) -> list[tuple[int, ...]]:
    """An operator that makes a tensor has only its size."""
    return [each.shape for each in specs_in(case)] or [
        tuple(value)
        for name, value in case.given.items()
        if SHAPE_ARGUMENTS.fullmatch(name) and isinstance(value, list)
    ]


def edgy(extent: float, dice: random.Random | None) -> int:
    power = 1 << round(math.log2(max(extent, 2)))
    return (
        power if dice is None else dice.choice([power, power, power - 1, power + 1, round(extent)])
    )


def with_extents(
    case: AtenCase, extents: dict[int, int], axes: range, in_arguments: bool
) -> AtenCase:
    def convert(value: Any, name: str) -> Any:
        if isinstance(value, list):
            return [convert(each, name) for each in value]
        if isinstance(value, TensorSpec):
            shape = tuple(
                extents.get(each, each) if axis in axes else each
                for axis, each in enumerate(value.shape)
            )
            return replace(
                value, shape=shape, layout="" if "strides" in value.layout else value.layout
            )
        is_size = in_arguments and type(value) is int and SHAPE_ARGUMENTS.fullmatch(name)
        return extents.get(value, value) if is_size else value

    return replace(case, given={name: convert(value, name) for name, value in case.given.items()})


def scalings(case: AtenCase, dice: random.Random | None) -> Iterator[Callable[[float], AtenCase]]:
    """Each gives the case for a factor. The first scale all extents, and later ones only some."""
    shapes = shapes_in(case)
    # A convolution's windows are its last axes, and are better left as they are.
    has_windows = len(shapes) > 1 and len(shapes[0]) > 2 and "stride" in str(case.overload._schema)
    for attempt in range(ATTEMPTS):
        axes = range(
            [2, 2, 1, ALL_AXES][attempt % 4]
            if has_windows
            else [ALL_AXES, ALL_AXES, 2, 1][attempt % 4]
        )
        chosen = sorted({each for shape in shapes for each in shape[: axes.stop] if each > 1})
        if attempt >= 4 or (dice and dice.random() < 0.3):
            chosen = (dice or random.Random(attempt)).sample(chosen, (len(chosen) + 1) // 2)
        if chosen:
            yield functools.partial(scaled, case, chosen, axes, attempt, dice)


def scaled(
    case: AtenCase,
    chosen: list[int],
    axes: range,
    attempt: int,
    dice: random.Random | None,
    factor: float,
) -> AtenCase:
    # A whole factor keeps one extent a multiple of another.
    is_whole = attempt % 2 == 1 or factor <= 2
    extents = {
        each: each * round(factor) if is_whole else edgy(each * factor, dice) for each in chosen
    }
    return with_extents(case, extents, axes, attempt != 5)


def varied(case: AtenCase, dice: random.Random) -> AtenCase:
    """Now and then the first tensor is transposed, or all are of whole numbers."""
    name, first = next(iter(case.given.items()), ("", None))
    if not isinstance(first, TensorSpec):
        return case
    if len(first.shape) > 1 and dice.random() < 0.15:
        return replace(case, given=case.given | {name: replace(first, layout="t")})
    if torch.Tag.pointwise in case.overload.tags and dice.random() < 0.12:
        dtype = dice.choice([torch.int64, torch.int32, torch.uint8])
        whole = {
            key: replace(each, dtype=dtype)
            for key, each in case.given.items()
            if isinstance(each, TensorSpec) and not each.is_whole
        }
        return replace(case, given=case.given | whole)
    return case


def call_once(case: AtenCase) -> tuple[int, int]:
    """Gives the largest tensor's elements, and the time. Raises what PyTorch has against it."""
    values = make_values(case)
    call = forward_call(case, values)
    elements = max((each.numel() for each in tensors_in([values, call()])), default=1)
    if gpu := current_gpu():
        return max(elements, 1), gpu.call_time_ns(call, 1, time.perf_counter_ns)
    start_ns = time.perf_counter_ns()
    call()
    return max(elements, 1), time.perf_counter_ns() - start_ns


def grown(scale: Callable[[float], AtenCase], elements: int) -> AtenCase:
    """A result may grow with an extent's square, and the time even faster, so it takes steps."""
    least, doubled = (call_once(scale(factor))[0] for factor in (1, 2))
    power = max(1, round(math.log2(doubled / least)))
    case = scale(1)
    for part in (TRIAL_PART, 1):
        case = scale(max(elements / part / least, 1) ** (1 / power))
        if part * call_once(case)[1] > LONGEST_CALL_NS:
            break
    return case


def enlarged(text: str, elements: int, seed: int) -> str:
    """The seed 0 gives round extents and changes nothing else. A case that cannot grow stays."""
    dice = random.Random(seed) if seed else None
    case = parse_case(text)
    case = varied(case, dice) if dice else case
    for scale in scalings(case, dice):
        with contextlib.suppress(*REFUSALS):
            return grown(scale, elements).text()
    return case.text()
