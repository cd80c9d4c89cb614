"""How well 'opdiff history --file' finds change points.

FOLDER holds latency, talos and otava: each a file for each series, with one value a line, and a
labels.csv whose column change_points gives the index of the first point at each new level.
"""

import csv
import math
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from program import opdiff_json

MARGIN = 3
SERIES = 2000
LENGTHS = (15, 40, 365)
SOURCE = random.Random(2)


def student() -> float:
    return SOURCE.gauss(0, 1) / math.sqrt(SOURCE.gammavariate(1.5, 2) / 3)


# Each gives a value from the one before.
NOISES: dict[str, Callable[[float], float]] = {
    "Student's t, 3 degrees of freedom, scale 1%": lambda _: 100 + student(),
    "The same, scale 5%": lambda _: 100 * math.exp(0.05 * student()),
    "Normal, 3%": lambda _: SOURCE.gauss(100, 3),
    "Exponential, mean 5%": lambda _: 100 + SOURCE.expovariate(0.2),
    "A coarse clock": lambda _: round(SOURCE.gauss(10, 0.5)),
    "Two modes, 30% apart": lambda _: SOURCE.gauss(130 if SOURCE.random() < 0.3 else 100, 1),
    "Correlated by 0.5, 2%": lambda last: SOURCE.gauss(50 + last / 2, 2),
}


def alarm_rate(noise: Callable[[float], float], length: int) -> float:
    lines = [[100.0] * SERIES]
    for _ in range(length):
        lines.append([noise(last) for last in lines[-1]])
    with tempfile.TemporaryDirectory() as folder:
        text = "\n".join(",".join(f"{value:.4f}" for value in line) for line in lines[1:])
        (Path(folder) / "values.csv").write_text(text)
        _, report = opdiff_json(Path(folder), "history", "--file=values.csv")
    return len({change["case"] for change in report["changes"]}) / len(report["rows"])


def match(folder: Path, label: dict[str, str]) -> tuple[list[int], list[int], list[int]]:
    """The labels that were found, those that were missed, and the findings without a label."""
    _, report = opdiff_json(folder, "history", f"--file={label['series']}.txt")
    unmatched = [change["index"] for change in report["changes"]]
    found, missed = [], []
    for index in map(int, label["change_points"].split()):
        if near := [each for each in unmatched if abs(each - index) <= MARGIN]:
            unmatched.remove(near[0])
            found.append(index)
        else:
            missed.append(index)
    return found, missed, unmatched


def labels_in(folder: Path) -> list[dict[str, str]]:
    return list(csv.DictReader((folder / "labels.csv").read_text().splitlines()))


def score_latency(folder: Path) -> None:
    labels = labels_in(folder)
    traces = sorted({label["series"].split("-")[0] for label in labels})
    for name, half in (("tuning", traces[::2]), ("held-out", traces[1::2])):
        matches = [match(folder, each) for each in labels if each["series"].split("-")[0] in half]
        found, missed, extra = (sum(map(len, lists)) for lists in zip(*matches, strict=True))
        f1 = 2 * found / (2 * found + missed + extra)
        print(f"{len(half)} {name} traces: F1 {f1:.2f}; {found=}, {missed=}, {extra=}")


def main() -> None:
    print(f"| No change, with noise | {' | '.join(f'{length} points' for length in LENGTHS)} |")
    for name, noise in NOISES.items():
        print(f"| {name} | {' | '.join(f'{alarm_rate(noise, n):.2%}' for n in LENGTHS)} |")
    if len(sys.argv) < 2:
        return
    data = Path(sys.argv[1])
    score_latency(data / "latency")
    for folder in (data / "talos", data / "otava"):
        for label in labels_in(folder):
            found, missed, extra = match(folder, label)
            print(f"{label['series']} by {label['annotator']}: {found=}, {missed=}, {extra=}")


if __name__ == "__main__":
    main()
