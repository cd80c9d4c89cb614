"""Turns whatever a call returns into named lists of numbers, for opdiff to compare."""

from __future__ import annotations

import dataclasses
import hashlib
import math
import os
import sys
from array import array
from collections.abc import Mapping
from typing import Any

from .messages import OUTPUTS_FD, Message

MOST_VALUES = 1 << 22
MOST_RESULTS = 64
MOST_DEPTH = 8
F32_EPSILON = 2.0**-23


@dataclasses.dataclass
class Result:
    name: str
    form: str  # what must be equal: a shape, a length or a text
    values: Any = b""  # a buffer of f64
    tolerance: float = 0


def tolerance_for(epsilon: float) -> float:
    """Nothing is known of how a result was computed, so half of its digits may differ."""
    return 3 * math.sqrt(epsilon)


def sampling_step(count: int, most_values: int) -> int:
    """The step is prime to the count, so that it does not keep to some columns."""
    step = max(1, math.ceil(count / most_values))
    while count and math.gcd(step, count) != 1:
        step += 1
    return step


def form_of(shape: Any) -> str:
    return "of shape " + ("x".join(map(str, shape)) or "0d")


def tensor_result(name: str, tensor: Any, most_values: int = MOST_VALUES) -> Result:
    torch = sys.modules["torch"]
    tensor = tensor.detach()
    if tensor.is_nested:
        tensor = tensor.to_padded_tensor(0)
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    if tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    form = form_of(tensor.shape)
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor.resolve_conj())
    epsilon = torch.finfo(tensor.dtype).eps if tensor.is_floating_point() else 0
    sample = tensor.reshape(-1)[:: sampling_step(tensor.numel(), most_values)]
    values = sample.to("cpu", torch.float64, copy=True).resolve_neg().contiguous().numpy()
    return Result(name, form, values, tolerance_for(epsilon))


def array_result(name: str, values: Any, most_values: int = MOST_VALUES) -> Result:
    numpy = sys.modules["numpy"]
    values = numpy.asarray(values)
    form = form_of(values.shape)
    if values.dtype.kind not in "biufc":
        return Result(name, form)
    epsilon = float(numpy.finfo(values.dtype).eps) if values.dtype.kind in "fc" else 0
    sample = values.reshape(-1)[:: sampling_step(values.size, most_values)]
    if values.dtype.kind == "c":
        sample = numpy.concatenate([sample.real, sample.imag])
    return Result(name, form, numpy.array(sample, numpy.float64), tolerance_for(epsilon))


def numbers_result(name: str, form: str, numbers: Any) -> Result:
    """A Python float may have come from an f32."""
    sample = numbers[:: sampling_step(len(numbers), MOST_VALUES)]
    is_exact = all(isinstance(each, int) for each in sample)
    return Result(name, form, array("d", sample), 0 if is_exact else tolerance_for(F32_EPSILON))


def text_result(name: str, text: str) -> Result:
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
    return Result(name, text if len(text) <= 60 else f"{text[:40]}... ({digest})")


def is_number(value: Any) -> bool:
    return type(value) is float or (type(value) in (int, bool) and abs(value) <= 2**53)


def results_of(name: str, value: Any, depth: int = 0) -> list[Result]:
    """An object of any other kind is left out, since its looks may differ between versions."""
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        return [tensor_result(name, value)]
    if isinstance(value, (str, bytes)):
        return [text_result(name, ascii(value[:]))]
    if "numpy" in sys.modules and hasattr(value, "__array__") and not isinstance(value, type):
        return [array_result(name, value)]
    if is_number(value):
        return [numbers_result(name, form_of(()), [value])]
    if isinstance(value, complex):
        return [numbers_result(name, form_of(()), [value.real, value.imag])]
    if isinstance(value, int):
        return [text_result(name, hex(value))]
    if isinstance(value, (set, frozenset)):
        return [text_result(name, str(sorted(map(ascii, value))))]
    if dataclasses.is_dataclass(value) and not isinstance(value, (type, Mapping)):
        value = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    results: list[Result] = []
    if isinstance(value, Mapping):
        members = [(f"{name}.{key}", value[key]) for key in sorted(value, key=str)[:MOST_RESULTS]]
    elif isinstance(value, (list, tuple)):
        if all(map(is_number, value)):
            return [numbers_result(name, form_of([len(value)]), value)]
        results = [Result(name, f"of length {len(value)}")]
        members = [(f"{name}[{index}]", each) for index, each in enumerate(value[:MOST_RESULTS])]
    else:
        return []
    for member_name, member in members:
        if depth < MOST_DEPTH and len(results) < MOST_RESULTS:
            results += results_of(member_name, member, depth + 1)
    return results


def result_messages(results: list[Result]) -> list[Message]:
    """The values go to the outputs' file, which such a row has no other use for."""
    messages, offset = [], 0
    for result in results:
        count = len(result.values)
        if count:
            os.pwrite(OUTPUTS_FD, result.values, offset)
        fields = {"name": result.name, "form": result.form, "tolerance": result.tolerance}
        messages.append(Message("result", [*fields.items(), ("offset", offset), ("count", count)]))
        offset += 8 * count
    return messages
