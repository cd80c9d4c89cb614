"""The steps of gpu-check. Each gives its summary line, or raises FailedError or SkippedError."""

import importlib.util
import os
import re
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path

from runner import FailedError, Json, Runner, SkippedError, require

HERE = Path(__file__).resolve().parent
ODD_CASES = f"--suite={HERE / 'cases.yaml'}"
TF32_PRODUCT = "dot:lhs=4096x4096,rhs=4096x4096,precision=tf32"
ATEN_PRODUCT = "aten.mm:self=4096x4096,mat2=4096x4096,precision=tf32"
WITHOUT_TF32 = "--new-env=NVIDIA_TF32_OVERRIDE=0"
TORCH_PAIR = ["torch", "torch", "--device=cuda", "--timing=kernel"]
# At the suite's own batch, the reference would take the CPU minutes.
SMALL_GPU_SUITE = ["--suite=gpu", "--set=batch=2"]
LONG_CALLS = [
    "--suite=gpu",
    "--set=batch=8",
    "--filter=dot:*",
    "--filter=Convolution:*",
    "--pass=forward",
]
# Tensor cores are several times as quick. An unsynchronised clock would show no change at all.
LEAST_TF32_RATIO = 1.5
LEAST_OK_SHARE = 0.75
LEAST_LONG_NS = 50_000
AGREEMENT = 0.05


def named(rows: list[Json]) -> str:
    names = [f"{row['case']} {row['pass']} is {row['verdict']}" for row in rows[:3]]
    return "; ".join(names) + (f"; and {len(rows) - 3} more" if len(rows) > 3 else "")


def with_verdict(report: Json, *verdicts: str) -> list[Json]:
    return [row for row in report["rows"] if row["verdict"] in verdicts]


def require_unbroken(report: Json) -> None:
    require(report["rows"], "there are no rows")
    broken = with_verdict(report, "wrong", "failed")
    require(not broken, named(broken))


def lacks_operator(row: Json) -> bool:
    return bool(row.get("reason") == f"the cuda backend has no {row['case'].partition(':')[0]}")


def checked_rows(report: Json) -> str:
    """A library may refuse a case, but not most of those whose operator the backend has."""
    require_unbroken(report)
    report = {"rows": [row for row in report["rows"] if not lacks_operator(row)]}
    count, ok, refused = (
        len(rows)
        for rows in (
            report["rows"],
            with_verdict(report, "ok"),
            with_verdict(report, "unsupported"),
        )
    )
    line = f"{ok} of {count} rows are ok, and {refused} were refused"
    require(ok > 0 and ok + refused == count and ok >= LEAST_OK_SHARE * count, line)
    return line


def accuracy(runner: Runner) -> str:
    return checked_rows(runner.opdiff("check", "check", runner.build, ODD_CASES, "--suite=default"))


def gpu_suite(runner: Runner) -> str:
    return checked_rows(runner.opdiff("check", "check", runner.build, *SMALL_GPU_SUITE))


def sanitizer(runner: Runner) -> str:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    tool = shutil.which("compute-sanitizer", path=f"{os.environ['PATH']}:{toolkit / 'bin'}")
    if not tool:
        raise SkippedError("compute-sanitizer is not installed")
    workers = list(runner.cache.glob("workers/cuda-*/worker"))
    require(workers, "no worker has been compiled")
    # cuDNN makes calls that it expects to fail, so those are no error.
    words = [tool, "--report-api-errors", "no", "--log-file", f"{runner.logs}/sanitizer-%p.txt"]
    wrapper = runner.cache / "sanitized"
    wrapper.write_text(f"#!/bin/sh\nexec {shlex.join([*words, str(workers[0])])}\n")
    wrapper.chmod(0o755)
    try:
        report = runner.opdiff("check", "check", f"worker:{wrapper}", "--device=cuda", ODD_CASES)
    finally:
        text = "".join(each.read_text() for each in runner.logs.glob("sanitizer-*.txt"))
        if "Device not supported" in text:
            raise SkippedError("compute-sanitizer does not support this device")
    require("COMPUTE-SANITIZER" in text, "compute-sanitizer wrote no log")
    if error := re.search(r"^=+ (Invalid|Error|Uninitialized|Misaligned).*", text, re.MULTILINE):
        raise FailedError(error[0].lstrip("= "))
    return checked_rows(report)


def same_build(runner: Runner) -> str:
    pair = [runner.build, runner.build]
    report = runner.opdiff("compare", "compare", *pair, *LONG_CALLS, "--budget=25s")
    require_unbroken(report)
    alarms = with_verdict(report, "slower", "faster")
    require(not alarms, f"a false alarm: {named(alarms)}")
    line = f"{len(with_verdict(report, 'same'))} of {len(report['rows'])} rows are the same"
    require(2 * len(with_verdict(report, "same")) >= len(report["rows"]), f"only {line}")
    return line


def slower_without_tf32(row: Json) -> str:
    line = f"without TF32 it takes {row['ratio'] or 0:.1f} times as long"
    require((row["ratio"] or 0) >= LEAST_TF32_RATIO, line)
    return line


def real_change(runner: Runner) -> str:
    options = [f"--case={TF32_PRODUCT}", "--pass=forward", WITHOUT_TF32, "--budget=15s"]
    report = runner.opdiff("compare", "compare", runner.build, runner.build, *options)
    require(with_verdict(report, "slower"), named(report["rows"]))
    return slower_without_tf32(report["rows"][0])


def on_torch(runner: Runner, name: str, *words: str) -> Json:
    if not importlib.util.find_spec("torch"):
        raise SkippedError("python3 has no PyTorch")
    return runner.opdiff(name, *words)


def beside_torch(runner: Runner) -> str:
    pair = [runner.build, *TORCH_PAIR[1:]]
    report = on_torch(runner, "compare", "compare", *pair, *LONG_CALLS, "--budget=10s")
    require_unbroken(report)
    rows = [row for row in report["rows"] if row["ratio"] and row["new_ns"] > LEAST_LONG_NS]
    require(rows, "no call of over 50 us was timed on both sides")
    close = [row for row in rows if abs(1 / row["ratio"] - 1) <= AGREEMENT]
    line = f"{len(close)} of {len(rows)} calls over 50 us are within 5% of PyTorch's time"
    require(2 * len(close) >= len(rows), f"only {line}")
    return line


def aten(runner: Runner) -> str:
    options = [f"--case={ATEN_PRODUCT}", "--pass=forward", WITHOUT_TF32, "--budget=5s"]
    report = on_torch(runner, "compare", "compare", *TORCH_PAIR, *options)
    require_unbroken(report)
    row = report["rows"][0]
    require(row["new_kernel"] and not row["new_kernel"].startswith("aten."), "no kernel is named")
    return f"{slower_without_tf32(row)}, on {row['new_kernel']}"


def explain(runner: Runner) -> str:
    options = [ATEN_PRODUCT, WITHOUT_TF32, "--budget=1s"]
    functions = on_torch(runner, "explain", "explain", "latest", *options)["functions"]
    require(functions, "no kernel is listed")
    first = functions[0]
    is_product = (
        re.search("gemm|nvjet|cutlass", first["name"]) and first["new_ns"] > first["base_ns"]
    )
    require(is_product, f"it blames {first['name']}, which is no slower product")
    return f"it blames {first['name']}"


def workload(runner: Runner, option: str) -> Json:
    """The host's clock times these, so a change shows only if the GPU is waited for."""
    options = [f"{option}={HERE / 'workload.py'}", WITHOUT_TF32, "--budget=5s"]
    report = on_torch(runner, "compare", "compare", *TORCH_PAIR[:-1], *options)
    failed = with_verdict(report, "failed", "unsupported")
    require(report["rows"] and not failed, named(failed))
    return report


def script(runner: Runner) -> str:
    return slower_without_tf32(workload(runner, "--script")["rows"][0])


def model(runner: Runner) -> str:
    report = workload(runner, "--model")
    line = slower_without_tf32(report["rows"][0])
    blamed, coverage = report["model"]["blame"][0]["op"], report["model"]["coverage"]
    require(blamed == "aten.addmm", f"it blames {blamed}, and not aten.addmm")
    require(0.8 <= coverage <= 1.1, f"its rows account for {coverage:.0%} of its time")
    return f"{line}; it blames {blamed}, and its rows account for {coverage:.0%}"


def hunt(runner: Runner) -> str:
    options = ["--filter=aten.sinh:*", "--filter=aten.mm:*", "--filter=aten.cumsum:*"]
    report = on_torch(runner, "hunt", "hunt", *TORCH_PAIR, *options, "--budget=20s")
    require(report["tried"] > 0, "no case was tried")
    require(not report["causes"], f"it finds {len(report['causes'])} causes between equal builds")
    return f"{report['tried']} cases were tried, with no finding"


# Each step has these seconds, and what the steps before it have left.
STEPS: list[tuple[Callable[[Runner], str], int]] = [
    (accuracy, 85),
    (real_change, 25),
    (same_build, 40),
    (aten, 30),
    (explain, 30),
    (script, 25),
    (model, 35),
    (beside_torch, 40),
    (hunt, 45),
    (sanitizer, 45),
    (gpu_suite, 65),
]
