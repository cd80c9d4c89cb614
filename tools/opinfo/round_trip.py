"""Tries the spelling of ATen cases on calls that we did not write: those of PyTorch's OpInfo table.

Run it with a Python that has torch. An operator passes if its first call that has
elements goes to a case, comes back as the same case, and runs.
"""

import sys
import warnings
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).parents[2] / "operators/backends/python"))

from opdiff_worker.aten_case import parse_case
from opdiff_worker.aten_program import forward_call, make_values
from opdiff_worker.aten_samples import Collector, collect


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
    collector = Collector(keeps_all=True)
    collect(collector, with_composites=False)
    operators = collector.cases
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
