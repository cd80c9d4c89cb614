"""Times the same calls with opdiff and with each library's own timer, in turn."""

import argparse
import json
import shlex
import sqlite3
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

from workloads import CASES

HERE = Path(__file__).resolve().parent
BUILDS = [
    *("mxnet@1.4.1", "mxnet@1.5.0", "openblas@0.3.21", "openblas@0.3.30"),
    *("torch@2.9.1", "torch@2.14.1", "paddle@3.3.1", "tensorflow@2.21.0"),
]
TARGET = 0.1


def opdiff(folder: Path, *arguments: str) -> Any:
    program = HERE.parents[1] / "build/bin/opdiff"
    done = subprocess.run(
        [program, *arguments, "--format=json"], cwd=folder, capture_output=True, check=False
    )
    if done.returncode != 0:
        raise SystemExit(f"opdiff {arguments[0]} failed:\n{done.stderr.decode()}")
    return json.loads(done.stdout)


def write_own_worker(build: Any, folder: Path) -> None:
    library = Path(build["library"])
    command: list[str | Path] = [sys.executable]
    if "python" in build["details"]:
        pythons = (each / "bin/python" for each in library.parents)
        # Both are timed with the same settings of the allocator.
        heap = f"GLIBC_TUNABLES={build['environment'].get('GLIBC_TUNABLES', '')}"
        command = ["env", heap, next(each for each in pythons if each.exists())]
    command += ["-B", HERE / "own_worker.py", build["backend"], library, folder]
    (folder / "own").write_text(f"#!/bin/sh\nexec {shlex.join(map(str, command))}\n")
    (folder / "own").chmod(0o755)


def ratios_by_row(database: Path) -> dict[str, list[float]]:
    """For each round, the time that opdiff would report over the library's own."""
    ratios = defaultdict(list)
    with closing(sqlite3.connect(database)) as connection:
        for row, *sides in connection.execute(
            "SELECT op || ' ' || pass, base_batches_ns, base_calls, new_batches_ns, new_calls "
            "FROM rounds JOIN row_keys ON id = row_id WHERE failed_side IS NULL ORDER BY id"
        ):
            own_ns, ours_ns = (median(json.loads(sides[at])) / sides[at + 1] for at in (0, 2))
            ratios[row].append(ours_ns / own_ns)
    return ratios


def changes_of(name: str, budget: str) -> dict[str, float]:
    ops = ["dot", "batch_dot"] if name.startswith("openblas") else list(CASES)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_own_worker(opdiff(folder, "check", name, "--case=dot:lhs=2,rhs=2")["base"], folder)
        cases = [f"--case={CASES[op]}" for op in ops]
        report = opdiff(folder, "compare", "worker:own", name, *cases, f"--budget={budget}")
        if failures := [row["reason"] for row in report["rows"] if row["verdict"] == "failed"]:
            raise SystemExit(f"{name}: {failures[0]}")
        return {row: median(each) - 1 for row, each in ratios_by_row(folder / "opdiff.db").items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/own-timing/run", description=__doc__)
    parser.add_argument("--budget", default="3m", help="for each build")
    parser.add_argument("--only", default="", help="a part of a build's name")
    parser.add_argument("--rows", action="store_true", help="print every row too")
    arguments = parser.parse_args()

    print("| Build | Rows within 10% | Median | Rows further off |\n|---|---|---|---|")
    for name in (each for each in BUILDS if arguments.only in each):
        changes = changes_of(name, arguments.budget)
        far = [f"{row} {change:+.0%}" for row, change in changes.items() if abs(change) > TARGET]
        close = f"{len(changes) - len(far)} of {len(changes)}"
        middle = f"{median(changes.values()):+.0%}"
        print(f"| `{name}` | {close} | {middle} | {', '.join(far)} |", flush=True)
        for row, change in changes.items() if arguments.rows else []:
            print(f"  {row}: {change:+.1%}", file=sys.stderr)


if __name__ == "__main__":
    main()
