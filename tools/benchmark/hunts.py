"""Experiments on `hunt` and `explain`, and the lines that sum them up."""

import json
import re
import sqlite3
import time
from contextlib import closing
from statistics import median

from bench import RELEASE, Bench, Json, output_of
from frameworks import TORCH
from many_rows import random_rows

EARLIER = "onednn@3.12.1"
EARLIER_TORCH = "torch@2.9.1"
# Each fits about one in a hundred of the cases that are drawn, by "OPERATOR:FIRST SHAPE".
PLANTS = [
    r"^Convolution:\d+x[12]x",
    r"^dot:.*x1$",
    r"^softmax:\d+x\d+$",
    r"^(dot|batch_dot|matmul):.*x(3|5)$",
    r"x(17|33)$",
    r"^BatchNorm:\d+x\d+x\d+$",
    r"^Pooling:1x",
    r"^FullyConnected:\d{3,}x",
    r"^relu:\d+x\d+x\d+$",
    r":(127|129)x",
]
EXPLAINED = [
    "dot:lhs=256x256,rhs=256x256",
    "relu:data=99999",
    "softmax:data=64x999",
    "Convolution:data=1x32x28x28,kernel=3x3,num_filter=32,memory_format=channels_last",
    "BatchNorm:data=8x32x28x28,memory_format=channels_last",
]


def hunt(bench: Bench, base: str, new: str, budget: str, seed: int, *options: str) -> Json:
    return bench.compare([f"--budget={budget}", f"--seed={seed}", *options], base, new, "hunt")


def planted_options(bench: Bench, plant: str) -> list[str]:
    return [
        f"--new-env=PLANT={plant}",
        *(f"--env={name}={value}" for name, value in bench.pinning.items()),
    ]


def hunt_planted(bench: Bench, index: int) -> Json:
    worker, plant = f"worker:{bench.program('planted-worker')}", PLANTS[index % len(PLANTS)]
    report = hunt(bench, worker, worker, "1m", index, *planted_options(bench, plant))
    with closing(sqlite3.connect(bench.folder / "scratch.db")) as database:
        drawn = database.execute(
            "SELECT case_text FROM trials WHERE origin = 'drawn' AND outcome IN ('alike', 'slower')"
        ).fetchall()

    def fits(case: str) -> bool:
        return bool(re.search(plant, re.sub(r":\w+=([^,]*).*", r":\1", case)))

    return report | {
        "planted_share": sum(fits(case) for (case,) in drawn) / len(drawn),
        "is_found": len(report["causes"]) == 1 and any(map(fits, report["causes"][0]["cases"])),
    }


def hunt_unchanged(bench: Bench, index: int) -> Json:
    return hunt(bench, RELEASE, bench.library_copy if index % 2 else RELEASE, "20s", index)


def hunt_torch(bench: Bench, index: int) -> Json:
    return hunt(bench, EARLIER_TORCH, TORCH, "8m", index)


def hunt_torch_unchanged(bench: Bench, index: int) -> Json:
    return hunt(bench, TORCH, TORCH, "2m", index)


def hunt_beside_blind(bench: Bench, index: int) -> Json:
    """The hunt gets the wall time that `compare` took for 450 random products and convolutions."""
    blind = bench.compare([*random_rows(bench, 450 + index)[:-1], "10%"], EARLIER, RELEASE)
    return {"blind": blind, "hunt": hunt(bench, EARLIER, RELEASE, f"{blind['wall_s']:.0f}s", index)}


def explain_planted(bench: Bench, index: int) -> Json:
    worker, case = f"worker:{bench.program('planted-worker')}", EXPLAINED[index % len(EXPLAINED)]
    options = planted_options(bench, ".")
    chosen_pass = "forward" if index < len(EXPLAINED) else "backward"
    bench.compare([*options, "--case", case, "--pass", chosen_pass], worker, worker)
    start_s = time.monotonic()
    database = f"--db={bench.folder / 'scratch.db'}"
    report: Json = json.loads(
        output_of([bench.opdiff, "explain", "latest", case, *options, database, "--format=json"])
    )
    return report | {"wall_s": time.monotonic() - start_s}


def cases_a_minute(reports: list[Json]) -> str:
    rates = sorted(60 * report["tried"] / report["wall_s"] for report in reports)
    return f"{median(rates):.0f} (from {rates[0]:.0f} to {rates[-1]:.0f})"


def planted_found(reports: list[Json]) -> str:
    shares = sorted(report["planted_share"] for report in reports)
    found = sum(report["is_found"] for report in reports)
    return f"{found} of {len(reports)}, planted in {shares[0]:.1%} to {shares[-1]:.1%} of the cases"


def hunts_with_alarm(reports: list[Json]) -> str:
    alarms = sum(any(row["verdict"] == "slower" for row in report["rows"]) for report in reports)
    return f"{alarms} of {len(reports)}, in {sum(report['tried'] for report in reports)} cases"


def torch_coverage(reports: list[Json]) -> str:
    last = reports[-1]
    operators = len(last["coverage"]["operators"])
    return f"{operators} operators and {last['tried']} cases, in {last['wall_s']:.0f} s"


def distinct_causes(report: Json) -> int:
    """Both tools' rows are grouped by one rule: the kernels that changed, or else that ran."""
    causes = set()
    for row in report["rows"]:
        is_broken = row["base_status"] == "ok" and row["new_status"] != "ok"
        if row["verdict"] == "slower" or is_broken:
            base, new = (
                frozenset(re.split(r" ?\+ ?", row[f"{side}_kernel"] or ""))
                for side in ("base", "new")
            )
            causes.add(
                (row["verdict"], base - new, new - base)
                if base != new
                else (row["verdict"], base, new)
            )
    return len(causes)


def causes_beside_blind(records: list[Json]) -> str:
    return "; ".join(
        f"{distinct_causes(each['hunt'])} against {distinct_causes(each['blind'])}, "
        f"in {each['blind']['wall_s']:.0f} s"
        for each in records
    )


def named_first(reports: list[Json]) -> str:
    named = sum("planted_slow_function" in report["functions"][0]["name"] for report in reports)
    return (
        f"{named} of {len(reports)}, in at most {max(report['wall_s'] for report in reports):.0f} s"
    )
