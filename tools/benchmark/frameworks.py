"""Experiments on the frameworks. Their times are counted in imports, which set the pace."""

import subprocess
import time
from pathlib import Path
from statistics import median

from bench import Bench, Json, check, worker_start_s

TORCH = "torch@2.14.1"
OTHERS = ["tensorflow@2.21.0", "paddle@3.3.1", "mxnet@1.5.0"]
MOST_IMPORTS = 80
# A run's start and its accuracy check come on top of its budget.
IMPORTS_BESIDE_BUDGET = 8
IMPORTS_S: dict[str, float] = {}
# Python runs this file at its start. Of the suite `quick`, only one row calls `mm` forward on a
# matrix of ten columns.
THRICE = """import torch

once = torch.matmul


def thrice(a, b):
    if a.shape[-1] == 10 and not a.requires_grad:
        once(a, b), once(a, b)
    return once(a, b)


torch.matmul = thrice
"""


def prefix_of(record: Json) -> Path:
    return next(each for each in Path(record["library"]).parents if (each / "bin/python").exists())


def record_of(bench: Bench, build: str) -> Json:
    record: Json = check(bench.folder, build, ["--case", "relu:data=1"])["base"]
    return record


def one_import_s(record: Json) -> float:
    """A plain import in the build's environment. For MXNet, it is the start of its worker."""
    if "python" not in record["details"]:
        worker = next(file for file in record["file_hashes"] if file.endswith("-worker"))
        return worker_start_s([worker, record["library"]], record["environment"])
    command = [str(prefix_of(record) / "bin/python"), "-c", f"import {record['backend']}"]
    start_s = time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    return time.monotonic() - start_s


def time_import_s(bench: Bench, build: str) -> float:
    record = record_of(bench, build)
    return median(one_import_s(record) for _ in range(5))


def import_s(bench: Bench, build: str) -> float:
    if build not in IMPORTS_S:
        IMPORTS_S[build] = time_import_s(bench, build)
    return IMPORTS_S[build]


def within_imports(bench: Bench, build: str, options: list[str], imports: int) -> Json:
    one_s = time_import_s(bench, build)
    budget = f"--budget={(imports - IMPORTS_BESIDE_BUDGET) * one_s:.1f}s"
    report = bench.compare(["--suite", "quick", budget, *options], build, build)
    return report | {"import_s": one_s, "build": build}


def torch_unchanged(bench: Bench, _index: int) -> Json:
    return within_imports(bench, TORCH, [], MOST_IMPORTS)


def torch_five_percent(bench: Bench, _index: int) -> Json:
    return within_imports(bench, TORCH, ["--inject", "5%"], MOST_IMPORTS)


def torch_one_row(bench: Bench, _index: int) -> Json:
    folder = bench.folder / "thrice"
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(THRICE)
    # A build that is named as a release ignores PYTHONPATH.
    build = f"torch:{prefix_of(record_of(bench, TORCH))}"
    return within_imports(bench, build, ["--new-env", f"PYTHONPATH={folder}"], 30)


def others_unchanged(bench: Bench, index: int) -> Json:
    return within_imports(bench, OTHERS[index % len(OTHERS)], [], MOST_IMPORTS)


def torch_false_alarms(bench: Bench, _index: int) -> Json:
    """Two rows at a threshold that no noise is within, so that neither is let off as `same`.

    The budget must allow well over the ten rounds that it takes to flag one.
    """
    cases = ["--case", "dot:lhs=256x256,rhs=256x256", "--threshold", "0.1%"]
    return bench.compare([*cases, f"--budget={55 * import_s(bench, TORCH):.0f}s"], TORCH, TORCH)
