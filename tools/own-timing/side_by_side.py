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
    run(
        [python, "-B", script, folder / "own.json", library],
        {"OMP_NUM_THREADS": str(build["threads"])},
    )
    return json.loads((folder / "own.json").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/own-timing/run", description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--only", default="", help="a part of a build's name")
    parser.add_argument("--rows", action="store_true", help="print every row too")
    arguments = parser.parse_args()

    print(
        "| Build | Rows within 10% | opdiff's time against the library's own | Rows further off |"
    )
    print("|---|---|---|---|")
    for pair in (each for each in PAIRS if arguments.only in " ".join(each)):
        ratios: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in pair}
        for _ in range(arguments.repeats):
            with tempfile.TemporaryDirectory() as folder:
                report = opdiff_report(pair, Path(folder))
                for name, side in zip(pair, ("base", "new"), strict=True):
                    ours_ns = {
                        f"{row['op']} {row['pass']}": row[f"{side}_ns"] for row in report["rows"]
                    }
                    for row, ns in own_times_ns(report[side], Path(folder)).items():
                        ratios[name][row].append(ours_ns[row] / ns)
        for name in pair:
            changes = {row: median(each) - 1 for row, each in ratios[name].items()}
            far = [f"{row} {change:+.0%}" for row, change in changes.items() if abs(change) > 0.1]
            spread = f"median {median(changes.values()):+.0%}"
            close = f"{len(changes) - len(far)} of {len(changes)}"
            print(f"| `{name}` | {close} | {spread} | {', '.join(far)} |", flush=True)
            for row, each in ratios[name].items() if arguments.rows else []:
                print(f"  {row}: {' '.join(f'{ratio:.2f}' for ratio in each)}", file=sys.stderr)


if __name__ == "__main__":
    main()
