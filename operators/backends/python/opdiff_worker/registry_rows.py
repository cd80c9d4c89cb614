"""Loads a framework, and prepares the calls of opdiff's own operators in it."""

import importlib
import re
import sys

import numpy as np

from .call_list import Program
from .framework import Framework
from .messages import Message, UnsupportedError
from .protocol import map_tensor, read_call

# The frameworks have no exception for a type that an operator lacks. They say so in these words,
# and name the type.
MISSING_KERNEL = re.compile(
    "not implemented for|is not registered|Could not find device for node"
    "|is not in the list of allowed values"
)
TYPE_NAMES = {"f64": "double|float64", "bf16": "bfloat16", "f16": "half|(?<!b)float16"}
# TensorFlow raises UnimplementedError for each of its other limits but this one.
GROUPED_GRADIENT = "Gradients for grouped convolutions are not supported on CPU"


def load_framework(name: str, device: str) -> Framework:
    kind, _, ordinal = device.partition(":")
    try:
        module = importlib.import_module(f".{name}_framework", __package__)
    except ModuleNotFoundError as error:
        raise UnsupportedError(
            f"{sys.executable} has no module {error.name}; install it there"
        ) from error
    framework: Framework = module.Adapter(int(ordinal or 0) if kind == "cuda" else None)
    # A framework imports more on its first backward pass, which must not be charged to a row.
    factors = [framework.wrap(np.ones((2, 2), np.float32), True) for _ in range(2)]
    framework.gradients(framework.matmul(False, False), factors, 2, np.ones((2, 2), np.float32))()
    return framework


def prepare_calls(framework: Framework, declared: list[Message], eviction_library: str) -> Program:
    tensors = {each["name"]: map_tensor(each) for each in declared if each.verb == "tensor"}
    calls = [read_call(each, tensors) for each in declared if each.verb == "call"]
    return Program(framework, calls, eviction_library)


def is_refusal(reason: str, declared: list[Message]) -> bool:
    """Tells a kernel that the framework lacks from an error, which must fail the row."""
    if reason.startswith("UnimplementedError") or GROUPED_GRADIENT in reason:
        return True
    types = {each["type"] for each in declared if each.verb == "tensor"}
    names = [TYPE_NAMES[name] for name in types & TYPE_NAMES.keys()]
    return bool(
        names and MISSING_KERNEL.search(reason) and re.search("|".join(names), reason, re.I)
    )
