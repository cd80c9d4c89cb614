"""Sets opdiff beside its peers on this machine, and prints the tables of docs/benchmark.md."""

import argparse
import json
import math
import sys
from pathlib import Path

from bench import RELEASE, ROOT, Json, set_up
from experiments import EXPERIMENTS
from tables import draw_chart, render

FOLDER = ROOT / "build-benchmark"


def records_file(name: str) -> Path:
    return FOLDER / f"{name}.jsonl"


def read_records(name: str) -> list[Json]:
    file = records_file(name)
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/benchmark/run", description=__doc__)
    parser.add_argument(
        "--only",
        nargs="*",
        choices=EXPERIMENTS,
        default=list(EXPERIMENTS),
        help="experiments to run; the others' last records are shown",
    )
    parser.add_argument(
        "--share", type=float, default=1, help="of each experiment's reports, such as 0.1"
    )
    parser.add_argument("--resume", action="store_true", help="add to the records of the last run")
    arguments = parser.parse_args()

    FOLDER.mkdir(exist_ok=True)
    bench = set_up(FOLDER)
    for name in arguments.only:
        if not arguments.resume:
            records_file(name).unlink(missing_ok=True)
        count = math.ceil(arguments.share * EXPERIMENTS[name].count)
        print(f"{name}: {count} records", file=sys.stderr)
        for index in range(len(read_records(name)), count):
            record = EXPERIMENTS[name].record(bench, index)
            with records_file(name).open("a") as file:
                file.write(json.dumps(record) + "\n")

    results = {name: read_records(name) for name in EXPERIMENTS}
    print(f"{RELEASE} on {bench.machine}\n\n{render(results)}")
    if results["side_by_side"]:
        draw_chart(results["side_by_side"], FOLDER / "benchmark.png")
        print(f"The chart is {FOLDER / 'benchmark.png'}", file=sys.stderr)


if __name__ == "__main__":
    main()
