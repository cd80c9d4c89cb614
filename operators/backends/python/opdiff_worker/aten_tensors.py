"""How an ATen case spells a tensor, as in 384x1536/bf16/t, and the values that it then has."""

import math
import re
import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from .protocol import Shape
from .torch_gpu import current_gpu, placed

Tensor = Any
SHORT_TYPES = {
    "f32": "float32",
    "f64": "float64",
    "bf16": "bfloat16",
    "f16": "float16",
    "i8": "int8",
    "i16": "int16",
    "i32": "int32",
    "i64": "int64",
    "u8": "uint8",
    "c32": "complex32",
    "c64": "complex64",
    "c128": "complex128",
}
NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
VALUES = re.compile(rf"{NUMBER}\.\.{NUMBER}|v-?\d+(_-?\d+)*|spd|normal")
LAYOUT = re.compile(r"t|channels_last|strides\d+(x\d+)*")
MOST_SPELLED_VALUES = 8
MOST_ELEMENTS = 1 << 40


def parse_type(text: str) -> Any:
    dtype = vars(torch).get(SHORT_TYPES.get(text, text))
    if not isinstance(dtype, torch.dtype):
        raise ValueError(f"'{text}' is no type; write one of bool, {', '.join(SHORT_TYPES)}")
    return dtype


def type_text(dtype: Any) -> str:
    name = str(dtype).removeprefix("torch.")
    return next((short for short, long in SHORT_TYPES.items() if long == name), name)


def strides_of(shape: Shape, layout: str) -> Shape:
    if layout.startswith("strides"):
        return tuple(map(int, layout.removeprefix("strides").split("x")))
    order = list(range(len(shape)))
    if layout == "t":
        order[-2:] = order[:-3:-1]
    elif layout == "channels_last":
        order.append(order.pop(1))
    strides, step = [0] * len(shape), 1
    for axis in reversed(order):
        strides[axis], step = step, step * max(shape[axis], 1)
    return tuple(strides)


@dataclass(frozen=True)
class TensorSpec:
    shape: Shape
    dtype: Any
    layout: str = ""  # row-major
    values: str = ""  # those that suit the argument

    def text(self, usual_type: Any) -> str:
        words = ["x".join(map(str, self.shape)) or "0d"]
        words += [type_text(self.dtype) if self.dtype != usual_type else "", self.layout]
        return "/".join(filter(None, [*words, self.values]))

    @property
    def is_whole(self) -> bool:
        return not (self.dtype.is_floating_point or self.dtype.is_complex)

    @property
    def stored_count(self) -> int:
        strides = strides_of(self.shape, self.layout)
        last = sum((extent - 1) * step for extent, step in zip(self.shape, strides, strict=True))
        return last + 1 if all(self.shape) else 0

    def bounds(self) -> tuple[float, float]:
        low, high = map(float, self.values.split(".."))
        return low, high

    def flat_values(self, seed: str) -> Any:
        """NumPy's legacy generator gives the same numbers in every version."""
        dice, count = np.random.RandomState(zlib.crc32(seed.encode())), self.stored_count
        if self.values.startswith("v"):
            return np.resize([int(each) for each in self.values[1:].split("_")], count)
        if ".." in self.values:
            low, high = self.bounds()
            if self.is_whole:
                return dice.randint(int(low), int(high) + 1, count, np.int64)
            return dice.uniform(low, high, count)
        if self.dtype.is_complex:
            return dice.standard_normal(2 * count).view(np.complex128)
        return dice.standard_normal(count)

    def make(self, seed: str) -> Tensor:
        flat = torch.from_numpy(self.flat_values(seed))
        strides = strides_of(self.shape, self.layout)
        if self.values == "spd":
            matrix = flat.as_strided(self.shape, strides)
            matrix.copy_(matrix @ matrix.mH / self.shape[-1] + torch.eye(self.shape[-1]))
        return placed(flat.to(self.dtype)).as_strided(self.shape, strides)

    def source(self) -> str:
        """Python that makes a tensor like it."""
        target = f"'cuda', {self.dtype}" if current_gpu() else self.dtype
        size = self.shape if not self.layout else (self.stored_count,)
        if self.values.startswith("v"):
            code = f"torch.tensor([{self.values[1:].replace('_', ', ')}]).reshape({size})"
        elif self.values == "spd":
            code = f"(lambda a: a @ a.mT + torch.eye({self.shape[-1]}))(torch.randn({self.shape}))"
            return f"{code}.to({target})"
        elif ".." not in self.values:
            code = f"torch.randn({size})"
        elif self.is_whole:
            code = f"torch.randint({self.bounds()[0]:.0f}, {self.bounds()[1] + 1:.0f}, {size})"
        else:
            code = f"torch.empty({size}).uniform_{self.bounds()}"
        code += f".to({target})" if target != torch.float32 else ""
        strides = strides_of(self.shape, self.layout)
        return code + (f".as_strided({self.shape}, {strides})" if self.layout else "")


def require_consistent(spec: TensorSpec) -> None:
    rank = len(spec.shape)
    if (spec.layout == "t" and rank < 2) or (spec.layout == "channels_last" and rank < 3):
        raise ValueError(f"{spec.layout} needs more axes; leave it out")
    if len(strides_of(spec.shape, spec.layout)) != rank:
        raise ValueError(f"give a stride for each of its {rank} axes")
    if max(spec.stored_count, math.prod(spec.shape), *spec.shape, 0) > MOST_ELEMENTS:
        raise ValueError("it is past the limit of 2^40 elements; shrink it")
    if spec.values == "spd" and (rank < 2 or spec.shape[-1] != spec.shape[-2]):
        raise ValueError("spd is for square matrices")
    if ".." in spec.values and not -(2.0**63) <= spec.bounds()[0] <= spec.bounds()[1] < 2.0**63:
        raise ValueError("write a range from low to high, as in 0..9")


def parse_tensor(text: str, usual_type: Any) -> TensorSpec:
    shape, *words = text.lower().split("/")
    shape = re.sub(r"[][() ]", "", shape).replace(",", "x")
    if not re.fullmatch(r"0d|\d{1,13}(x\d{1,13}){0,15}", shape, re.ASCII):
        raise ValueError(f"'{text}' is no tensor; write one such as 32x64 or 32/i64/0..9")
    spec = TensorSpec(() if shape == "0d" else tuple(map(int, shape.split("x"))), usual_type)
    for word in words:
        if LAYOUT.fullmatch(word):
            spec = replace(spec, layout=word)
        elif VALUES.fullmatch(word):
            spec = replace(spec, values=word)
        else:
            spec = replace(spec, dtype=parse_type(word))
    require_consistent(spec)
    return spec


def whole_values_of(tensor: Tensor) -> str:
    """A range is cut to a power of two, so that it is alike where the sides differ a little."""
    if tensor.dim() <= 1 and tensor.numel() <= MOST_SPELLED_VALUES:
        return "v" + "_".join(map(str, tensor.reshape(-1).tolist()))
    low, high = int(tensor.min()), int(tensor.max())
    if low < 0 or high == low:
        return f"{low}..{high}"
    top = (1 << ((high + 1).bit_length() - 1)) - 1
    return f"{min(low, 1) if top else 0}..{top}"


def spec_of(tensor: Tensor) -> TensorSpec:
    """It holds none of a floating-point tensor's values. Raises ValueError for an unusual kind."""
    if tensor.is_nested or tensor.is_quantized or tensor.layout != torch.strided:
        raise ValueError("only dense tensors have a spelling")
    shape = tuple(tensor.shape)
    spec = TensorSpec(shape, tensor.dtype)
    if spec.is_whole and tensor.dtype != torch.bool and tensor.numel() and not tensor.is_meta:
        spec = replace(spec, values=whole_values_of(tensor))
    if tensor.is_contiguous():
        return spec
    strides = tensor.stride()
    for layout in ["t", "channels_last"][: max(len(shape) - 1, 0)]:
        pairs = zip(shape, strides, strides_of(shape, layout), strict=True)
        if all(extent == 1 or stride == wanted for extent, stride, wanted in pairs):
            return replace(spec, layout=layout)
    return replace(spec, layout="strides" + "x".join(map(str, strides)))
