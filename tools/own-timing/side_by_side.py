"""Times the same calls with opdiff and with each library's own script, in turn."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

from workloads import CASES

HERE = Path(__file__).resolve().parent
PAIRS = [
    ("mxnet@1.4.1", "mxnet@1.5.0"),
    ("openblas@0.3.21", "openblas@0.3.30"),
    ("torch@2.9.1", "torch@2.14.1"),
    ("paddle@3.3.1", "tensorflow@2.21.0"),
]
TARGET = 0.1
# What the Python worker sets for itself, so that both are timed with one allocator.
WORKERS_HEAP = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}

# Each row's readings, in nanoseconds.
Readings = dict[str, list[float]]


def run(command: list[str | Path], environment: dict[str, str]) -> None:
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")


def opdiff_report(pair: tuple[str, str], folder: Path) -> Any:
    """Of one round, so that the library's own script follows closely."""
    cases = [f"--case={case}" for case in CASES.values()]
    options: list[str | Path] = [
        "--budget",
        "1ms",
        "--db",
        folder / "db",
        "-o",
        folder / "ours.json",
    ]
    run([HERE.parents[1] / "build/bin/opdiff", "compare", *pair, *cases, *options], {})
    return json.loads((folder / "ours.json").read_text())


def own_times_ns(build: Any, folder: Path) -> Any:
    library = Path(build["library"])
    python = next(
        (
            each / "bin/python"
            for each in library.parents
            if (each / "bin/python").exists() and "python" in build["details"]
        ),
        Path(sys.executable),
    )
    script = HERE / f"time_{build['backend']}.py"
    environment = {"OMP_NUM_THREADS": str(build["threads"])}
    if "python" in build["details"]:
        environment |= WORKERS_HEAP
    run([python, "-B", script, folder / "own.json", library], environment)
    return json.loads((folder / "own.json").read_text())


def read_in_turn(pair: tuple[str, str], repeats: int) -> dict[str, list[Readings]]:
    """For each build: opdiff's readings, its own script's, and a second set of those."""
    readings: dict[str, list[Readings]] = {
        name: [defaultdict(list) for _ in range(3)] for name in pair
    }
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            report = opdiff_report(pair, Path(folder))
            for name, side in zip(pair, ("base", "new"), strict=True):
                ours, *own_sets = readings[name]
                for row in report["rows"]:
                    ours[f"{row['op']} {row['pass']}"].append(row[f"{side}_ns"])
                for own in own_sets:
                    for row, ns in own_times_ns(report[side], Path(folder)).items():
                        own[row].append(ns)
    return readings


def changes_from(own: Readings, other: Readings) -> dict[str, float]:
    """Between the best readings: the two cannot be interleaved, and noise only adds time."""
    return {row: min(other[row]) / min(times_ns) - 1 for row, times_ns in own.items()}


def count_close(changes: dict[str, float]) -> str:
    return f"{sum(abs(change) <= TARGET for change in changes.values())} of {len(changes)}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/own-timing/run", description=__doc__)
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--only", default="", help="a part of a build's name")
    parser.add_argument("--rows", action="store_true", help="print every reading too")
    arguments = parser.parse_args()

    print("| Build | Rows within 10% | Median | Rows further off | Its script against itself |")
    print("|---|---|---|---|---|")
    for pair in (each for each in PAIRS if arguments.only in " ".join(each)):
        for name, (ours, own, control) in read_in_turn(pair, arguments.repeats).items():
            changes = changes_from(own, ours)
            far = [f"{row} {each:+.0%}" for row, each in changes.items() if abs(each) > TARGET]
            cells = [f"`{name}`", count_close(changes), f"{median(changes.values()):+.0%}"]
            cells += [", ".join(far), count_close(changes_from(own, control))]
            print(f"| {' | '.join(cells)} |", flush=True)
            for row in own if arguments.rows else []:
                for label, times_ns in (("opdiff", ours[row]), ("own", own[row])):
                    times = " ".join(f"{ns / 1e3:.0f}" for ns in sorted(times_ns))
                    print(f"  {row}, {label}: {times} us", file=sys.stderr)


if __name__ == "__main__":
    main()
