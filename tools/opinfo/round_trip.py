"""Tries the spelling of ATen cases on calls that we did not write: those of PyTorch's OpInfo table.

Run it with a Python that has torch and expecttest. An operator passes if its first call that has
elements goes to a case, comes back as the same case, and runs.
"""

import contextlib
import itertools
import sys
import warnings
from pathlib import Path
from typing import Any

import torch
from torch.testing._internal.common_methods_invocations import op_db

sys.path.insert(0, str(Path(__file__).parents[2] / "operators/backends/python"))

from opdiff_worker.aten_case import case_of_call, parse_case
from opdiff_worker.aten_program import forward_call, make_values, tensors_in
from opdiff_worker.torch_calls import Watcher

SAMPLES_OF_AN_OPERATOR = 8


class Collector(Watcher):
    def __init__(self) -> None:
        super().__init__()
        # By operator, its cases, each with whether it has elements.
        self.cases: dict[str, dict[str, bool]] = {}

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        case = case_of_call(func, args, kwargs or {})
        output = func(*args, **(kwargs or {}))
        if func.namespace == "aten":
            has_elements = all(each.numel() > 1 for each in tensors_in(args)[:1])
            self.cases.setdefault(case.partition(":")[0], {})[case] = has_elements
        return output


def collect() -> dict[str, dict[str, bool]]:
    collector = Collector()
    for info in op_db:
        types = info.supported_dtypes("cpu")
        dtype = torch.float32 if torch.float32 in types else min(types, key=str, default=None)
        samples = info.sample_inputs("cpu", dtype) if dtype else []
        for sample in itertools.islice(samples, SAMPLES_OF_AN_OPERATOR):
            with contextlib.suppress(Exception), collector:
                info(sample.input, *sample.args, **sample.kwargs)
    return collector.cases


def fault_of(text: str) -> str:
    try:
        case = parse_case(text)
        if case.text() != text:
            return f"it comes back as {case.text()}"
        forward_call(case, make_values(case))()
    except Exception as error:
        return " ".join(str(error).split())[:150]
    return ""


def main() -> None:
    warnings.simplefilter("ignore")
    operators = collect()
    passed = calls = passed_calls = 0
    for cases in operators.values():
        faults = {text: fault_of(text) for text in cases}
        first = max(cases, key=cases.__getitem__)
        passed += not faults[first]
        calls += len(cases)
        passed_calls += sum(not fault for fault in faults.values())
        if faults[first]:
            print(f"{first}: {faults[first]}")
    print(
        f"torch {torch.__version__}: {passed} of {len(operators)} operators "
        f"({passed / len(operators):.1%}; the target is 90%), and {passed_calls} of {calls} calls"
    )


if __name__ == "__main__":
    main()
