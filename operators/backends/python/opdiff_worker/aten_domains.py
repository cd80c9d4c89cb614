"""The type and the values that suit a tensor argument, where a case does not give them."""

import re
from dataclasses import replace
from typing import Any

import torch

from .aten_tensors import TensorSpec

# Each pattern is over OPERATOR.ARGUMENT.
INDICES = re.compile(
    r".*\.(index|indices|offsets|sorter|repeats|\w*lengths)"
    r"|(nll_loss|cross_entropy|multi\w*_margin)\w*\.target|(one_hot|bincount)\.self"
)
MASKS = re.compile(r"(masked_\w+|native_dropout_backward)\.mask|where\.condition")
WHOLE_NUMBERS = re.compile(r"(bitwise_\w+|gcd_?|lcm_?|__i?(and|or|xor|[lr]shift)__)\.\w+")
DOMAINS = {
    "0.5..1.5": r".*\.(running_var|save_var|var|save_invstd|rstd|std)"
    r"|(log(2|10|1p)?|r?sqrt|pow|float_power|l?gamma|poisson|multinomial|_standard_gamma)_?\.self",
    "0.05..0.95": r"binary_cross_entropy(_backward)?\.(self|target)|bernoulli_?\.(self|p)"
    r"|(asin|acos|atanh|erfinv|logit)_?\.self|quantile\.q",
    "1.5..3": r"(acosh|mvlgamma)_?\.self",
    "spd": r"(linalg_)?cholesky(_ex)?\.self",
}


def usual_type(op: str, argument: str, precision: Any) -> Any:
    place = f"{op}.{argument}"
    if INDICES.fullmatch(place) or WHOLE_NUMBERS.fullmatch(place):
        return torch.int64
    return torch.bool if MASKS.fullmatch(place) else precision


def index_count(op: str, arguments: dict[str, Any], position: int | None) -> int:
    """Every whole number below this is a valid index. `position` is the index's in a list."""
    tensors = [each for each in arguments.values() if isinstance(each, TensorSpec)]
    shape = next((each.shape for each in tensors if not each.is_whole), ())
    if isinstance(arguments.get("self"), TensorSpec) and not arguments["self"].is_whole:
        shape = arguments["self"].shape
    axis = arguments.get("dim", position)
    if "embedding" in op:
        return int(arguments.get("num_weights") or min(shape[:1], default=1))
    if "loss" in op:
        axis = min(1, len(shape) - 1)
    if isinstance(axis, int) and -len(shape) <= axis < len(shape):
        return shape[axis]
    return min(shape, default=0)


def with_values(
    spec: TensorSpec, op: str, argument: str, arguments: dict[str, Any], position: int | None
) -> TensorSpec:
    if spec.values:
        return spec
    place = f"{op}.{argument}"
    if spec.dtype == torch.bool:
        return replace(spec, values="0..1")
    if (
        spec.is_whole
        and INDICES.fullmatch(place)
        and (count := index_count(op, arguments, position))
    ):
        return replace(spec, values="0..0" if argument == "offsets" else f"0..{count - 1}")
    if spec.is_whole:
        return replace(spec, values="1..7")  # safe to divide and to shift by
    suitable = (values for values, pattern in DOMAINS.items() if re.fullmatch(pattern, place))
    return replace(spec, values=next(suitable, ""))
