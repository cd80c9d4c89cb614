"""Collects small valid cases of as many ATen operators as it can, for a hunt to enlarge.

Most come from PyTorch's own table of test inputs, OpInfo. For an operator that the table does not
reach, they are guesses from its schema, which the hunt drops if PyTorch refuses them.
"""

import contextlib
import importlib.util
import itertools
import re
import sys
import types
import unittest
import warnings
from collections.abc import Iterator
from typing import Any

import torch

from .aten_case import case_of_call, case_text, dispatched_names, overloads_of, parse_case
from .aten_program import tensors_in
from .aten_values import kinds_of
from .messages import Message, UnsupportedError, WordedError
from .torch_calls import Watcher

SAMPLES_OF_AN_ENTRY = 12
SAMPLES_OF_AN_OPERATOR = 12
# Private operators trust their callers, and one that works in place runs on its own results.
GUESSED_OPERATORS = re.compile(
    r"(?!.*(backward|cudnn|miopen|mkldnn|fbgemm|quantize))[a-z]\w*[a-z0-9]"
)
GUESSED_VALUES = {
    "IntType": "1",
    "SymIntType": "1",
    "NumberType": "2",
    "FloatType": "0.5",
    "BoolType": "false",
}


class Collector(Watcher):
    def __init__(self, keeps_all: bool = False) -> None:
        super().__init__()
        self.keeps_all = keeps_all
        # By operator, its cases, each with whether it has elements.
        self.cases: dict[str, dict[str, bool]] = {}

    def add(self, func: Any, args: Any, kwargs: dict[str, Any], call: Any) -> Any:
        case = case_of_call(func, args, kwargs)
        has_elements = all(each.numel() > 3 for each in tensors_in(args)[:1])
        output = call(*args, **kwargs)
        runs_on_own_results = func._schema.is_mutable and torch.Tag.pointwise in func.tags
        if func.namespace == "aten" and (self.keeps_all or not runs_on_own_results):
            self.cases.setdefault(case.partition(":")[0], {})[case] = has_elements
        return output

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return self.add(func, args, kwargs or {}, func)


def opinfo_samples() -> Iterator[tuple[Any, Any]]:
    if importlib.util.find_spec("expecttest") is None:
        # The table's module imports it only for the base class of PyTorch's own tests.
        sys.modules["expecttest"] = types.SimpleNamespace(TestCase=unittest.TestCase)  # type: ignore[assignment]
    for info in importlib.import_module("torch.testing._internal.common_methods_invocations").op_db:
        dtypes = info.supported_dtypes("cpu")
        dtype = torch.float32 if torch.float32 in dtypes else min(dtypes, key=str, default=None)
        with contextlib.suppress(Exception):
            samples = info.sample_inputs("cpu", dtype) if dtype else []
            for sample in itertools.islice(samples, SAMPLES_OF_AN_ENTRY):
                yield info, sample


def collect(collector: Collector, with_composites: bool = True) -> None:
    """A dispatch mode sees only the parts of a composite such as linear, so that is called too."""
    for info, sample in opinfo_samples():
        args = (sample.input, *sample.args)
        with contextlib.suppress(Exception), collector:
            info(*args, **sample.kwargs)
        name = (info.aten_name or info.name).removeprefix("nn.functional.").replace(".", "_")
        is_known = with_composites and f"aten::{name}" in dispatched_names()
        with contextlib.suppress(WordedError):
            for overload in overloads_of(name) if is_known else []:
                with contextlib.suppress(Exception):
                    collector.add(overload, args, sample.kwargs, overload)
                    break


def guesses(name: str) -> Iterator[str]:
    for overload, shape in itertools.product(overloads_of(name)[:2], ["8x8", "2x4x8x8", "2x8x8"]):
        words = []
        for argument in overload._schema.arguments:
            kinds = kinds_of(argument.real_type)
            if argument.has_default_value() or kinds[0] == "OptionalType":
                continue
            value = shape if kinds[-1] == "TensorType" else GUESSED_VALUES.get(kinds[-1], "?")
            if kinds[0] == "ListType":
                value = (
                    f"{shape}+{shape}"
                    if kinds[-1] == "TensorType"
                    else "x".join("2" * (argument.N or 2))
                )
            words.append(f"{argument.name}={value}")
        if words and not overload._schema.is_mutable:
            yield case_text(f"aten.{name}", words)


def is_case(text: str) -> bool:
    try:
        parse_case(text)
    except (WordedError, UnsupportedError):
        return False
    return True


def oddities_of(text: str) -> tuple[int, ...]:
    unit_extents = len(re.findall(r"[=x+]1x|x1\b|0d", text))
    return text.count("/") + text.count("true"), unit_extents, text.count("=")


def chosen(cases: dict[str, bool]) -> list[str]:
    """The plainest comes first. Cases that differ only in their extents count as one."""
    kinds: dict[str, str] = {}
    for text in sorted(filter(cases.__getitem__, cases), key=oddities_of):
        if is_case(text):
            kinds.setdefault(re.sub(r"\d+(?=x)|(?<=x)\d+", "n", text), text)
    return list(kinds.values())[:SAMPLES_OF_AN_OPERATOR]


def sample_messages() -> list[Message]:
    collector, fields = Collector(), []
    warnings.simplefilter("ignore")
    try:
        collect(collector)
    except Exception as error:
        fields = [
            ("warning", f"PyTorch's table of inputs did not load, so all are guessed: {error}")
        ]
    cases = {op: chosen(found) for op, found in collector.cases.items()}
    for name in sorted(
        each.removeprefix("aten::") for each in dispatched_names() if each.startswith("aten::")
    ):
        if GUESSED_OPERATORS.fullmatch(name) and not cases.get(f"aten.{name}"):
            with contextlib.suppress(WordedError):
                cases[f"aten.{name}"] = list(filter(is_case, guesses(name)))
    lines = [Message("sample", [("case", text)]) for texts in cases.values() for text in texts]
    return [*lines, Message("done", fields)]
