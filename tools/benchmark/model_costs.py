"""Experiments on real models: what their rows account for, and what a report on one costs."""

import re
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench import Bench, Json, check, output_of
from frameworks import TORCH, import_s

MODELS = Path(__file__).parent / "models"
ONNX_RUNTIME = "onnxruntime@1.23.0"
MOST_IMPORTS = 150
# Loading, listing and checking come on top of the budget.
IMPORTS_BESIDE_BUDGET = 20
DOWNLOAD = "from huggingface_hub import hf_hub_download as get; print(get(*{!r}))"
STEADY_HEAP = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}
# It prints the peak memory too, at the end of a reproducer.
PEAK = "\nimport resource\nprint('peak', resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)\n"


@dataclass(frozen=True)
class Model:
    name: str
    file: str
    package: str = "transformers"
    settings: tuple[str, ...] = ()


MINILM = Model("MiniLM, 8 x 128", "minilm.py")
OTHER_MODELS = [
    Model("MiniLM, 1 x 16", "minilm.py", settings=("batch=1", "length=16")),
    Model("MiniLM in ONNX, 8 x 128", "", settings=("batch_size=8", "sequence_length=128")),
    Model("MiniLM in ONNX, 1 x 16", "", settings=("batch_size=1", "sequence_length=16")),
    Model("distilgpt2, 1 x 64", "distilgpt2.py"),
    Model("ResNet-18, batch 2", "resnet18.py", "timm"),
    Model("ResNet-18, batch 2, a training step", "resnet18.py", "timm", ("mode=training",)),
]


def python_with_transformers(bench: Bench) -> str:
    script = bench.folder / "which.py"
    script.write_text(
        f"import sys\nopen({str(bench.folder / 'python.txt')!r}, 'w').write(sys.executable)"
    )
    check(bench.folder, TORCH, ["--script", str(script), "--with", "transformers"])
    return (bench.folder / "python.txt").read_text()


def options_of(bench: Bench, model: Model) -> list[str]:
    settings = [f"--set={each}" for each in model.settings]
    if model.file:
        return ["--model", str(MODELS / model.file), "--with", model.package, *settings]
    download = DOWNLOAD.format(("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    path = output_of([python_with_transformers(bench), "-c", download]).strip()
    return ["--model", path, *settings]


def minilm_unchanged(bench: Bench, _index: int) -> Json:
    options, one_s = options_of(bench, MINILM), import_s(bench, TORCH)
    python_with_transformers(bench)  # installs it
    budget = f"--budget={(MOST_IMPORTS - IMPORTS_BESIDE_BUDGET) * one_s:.0f}s"
    return bench.compare([*options, budget], TORCH, TORCH) | {
        "import_s": one_s,
        "name": MINILM.name,
    }


def models_unchanged(bench: Bench, index: int) -> Json:
    model = OTHER_MODELS[index]
    build = TORCH if model.file else ONNX_RUNTIME
    budget = "--budget=3m" if model.file else "--budget=1m"
    return bench.compare([*options_of(bench, model), budget], build, build) | {"name": model.name}


def workers_peak_bytes(coordinator: "subprocess.Popen[str]", readings: list[int]) -> None:
    pause = threading.Event()
    while coordinator.returncode is None:
        try:
            children = Path(f"/proc/{coordinator.pid}/task/{coordinator.pid}/children").read_text()
            for pid in children.split():
                peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
                readings.append(1024 * int(peak[1]) if peak else 0)
        except OSError:  # a process has ended
            pass
        pause.wait(0.5)


def minilm_beside_plain_loop(bench: Bench, _index: int) -> Json:
    """One round of opdiff, and then the plain loop of its reproducer in a process of its own."""
    python, readings = python_with_transformers(bench), [0]
    report = bench.compare(
        [*options_of(bench, MINILM), "--budget=1ms"],
        TORCH,
        TORCH,
        watch=lambda process: workers_peak_bytes(process, readings),
    )
    folder = bench.folder / f"repro-{report['uuid']}"
    output_of(
        [
            bench.opdiff,
            "repro",
            "latest",
            "model",
            "-o",
            folder,
            "--db",
            bench.folder / "scratch.db",
        ]
    )
    loop: list[str | Path] = [python, "-c", (folder / "repro.py").read_text() + PEAK]
    plain, steady = output_of(loop).split(), output_of(loop, STEADY_HEAP).split()
    whole_us = report["rows"][0]["base_ns"] / 1000
    return {
        "plain": whole_us / float(plain[0]),
        "steady": whole_us / float(steady[0]),
        "memory_ratio": max(readings) / (1024 * int(plain[-1])),
    }


def flagged(report: Json) -> int:
    return sum(row["verdict"] in ("slower", "faster", "wrong", "failed") for row in report["rows"])


def coverages(reports: list[Json]) -> str:
    return "; ".join(
        f"{each['name']}: {each['model']['coverage']:.0%}, {flagged(each)} flagged in "
        f"{each['rows'][0]['rounds']} rounds"
        for each in reports
    )


def decided_share(reports: list[Json]) -> str:
    whole, *parts = reports[-1]["rows"]
    times_ns = [(row["verdict"] != "unsure", row["calls"] * (row["base_ns"] or 0)) for row in parts]
    share = sum(ns for is_decided, ns in times_ns if is_decided) / sum(ns for _, ns in times_ns)
    imports = reports[-1]["wall_s"] / reports[-1]["import_s"]
    verdicts = f"the whole is `{whole['verdict']}`, and rows of {share:.0%} of its time are decided"
    return f"{verdicts}, after {imports:.0f} imports; {coverages(reports)}"


def beside_plain_loop(records: list[Json]) -> str:
    def difference(loop: str) -> str:
        ratios = sorted(record[loop] - 1 for record in records)
        return f"{median(ratios):+.1%} (from {ratios[0]:+.0%} to {ratios[-1]:+.0%})"

    memory = max(record["memory_ratio"] for record in records)
    return (
        f"{difference('plain')}, or {difference('steady')} with the same heap, "
        f"in {len(records)} turns; {memory:.2f} times"
    )
