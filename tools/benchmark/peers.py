"""Other tools' ways of timing and judging, each given the same wall time."""

import json
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass

from scipy.stats import mannwhitneyu, ttest_ind

from bench import Bench, output_of

COMPARE_PY = "/usr/share/benchmark/compare.py"
OUR_FLOOR = 0.03

# A row's relative change in time, and whether the tool's own test calls it significant.
Finding = tuple[float, bool]


def google_benchmark_run(
    bench: Bench, cases: list[str], delay: float, repetitions: int, seconds: float
) -> str:
    flags = [
        f"--benchmark_repetitions={repetitions}",
        f"--benchmark_min_time={seconds}",
        "--benchmark_format=json",
    ]
    program = bench.program("peer-program")
    return output_of([program, *flags, str(delay), *cases], bench.pinning)


def call_times_ns(bench: Bench, cases: list[str], delay: float, seconds: float) -> list[list[int]]:
    """From one fresh process."""
    command = [str(seconds), str(delay), *cases]
    text = output_of([bench.program("peer-program"), "calls", *command], bench.pinning)
    return [[int(word) for word in line.split()] for line in text.splitlines()]


def google_benchmark(bench: Bench, delay: float, row_s: float) -> list[Finding]:
    """Nine repetitions of base, then of new, judged by compare.py's U test and median."""
    files = [bench.folder / name for name in ("base.json", "new.json", "difference.json")]
    # It overshoots its minimum time by about 40%.
    for file, side_delay in zip(files, (0, delay), strict=False):
        file.write_text(
            google_benchmark_run(bench, bench.cases, side_delay, 9, row_s / 2 / 9 / 1.4)
        )
    output_of([sys.executable, COMPARE_PY, "-d", files[2], "benchmarks", files[0], files[1]])
    entries = {entry["name"]: entry for entry in json.loads(files[2].read_text())}
    return [
        (
            entries[f"{case}/real_time_median"]["measurements"][0]["time"],
            entries[f"{case}/real_time"]["utest"]["time_pvalue"] < 0.05,
        )
        for case in bench.cases
    ]


def onednn_ci(bench: Bench, delay: float, row_s: float) -> list[Finding]:
    """Five alternating runs, each one's fastest call, and a one-sided t-test."""
    runs = [call_times_ns(bench, bench.cases, each, row_s / 10) for each in (0, delay) * 5]
    findings = []
    for row in range(len(bench.cases)):
        base, new = ([min(run[row]) for run in runs[side::2]] for side in (0, 1))
        change = max(statistics.median(new) / statistics.median(base), min(new) / min(base)) - 1
        pvalue = ttest_ind(new, base, alternative="greater").pvalue
        findings.append((change, bool(pvalue <= 0.05)))
    return findings


def asv(bench: Bench, delay: float, row_s: float) -> list[Finding]:
    """Two rounds in reversed order, a process a case, ten samples each, and a U test."""
    samples: list[list[list[float]]] = [[[] for _ in bench.cases] for _ in range(2)]
    for side in (0, 1, 1, 0):
        for row, case in enumerate(bench.cases):
            calls = call_times_ns(bench, [case], side * delay, row_s / 4)[0][1:]
            size = max(1, len(calls) // 10)
            samples[side][row] += [
                statistics.fmean(calls[at : at + size])
                for at in range(0, min(len(calls), 10 * size), size)
            ]
    return [
        (
            statistics.median(new) / statistics.median(base) - 1,
            bool(mannwhitneyu(base, new).pvalue < 0.002),
        )
        for base, new in zip(*samples, strict=True)
    ]


def opperf(bench: Bench, delay: float, row_s: float) -> list[Finding]:
    """All of base, then all of new: the mean after a fifth of the calls, and no test."""
    base, new = (
        [
            statistics.fmean(calls[len(calls) // 5 :])
            for calls in call_times_ns(bench, bench.cases, each, row_s / 2)
        ]
        for each in (0, delay)
    )
    return [(after / before - 1, True) for before, after in zip(base, new, strict=True)]


@dataclass(frozen=True)
class Peer:
    name: str
    measure: Callable[[Bench, float, float], list[Finding]]
    # The least slowdown and speed-up that it flags as shipped; None where it flags none.
    slower_floor: float | None
    faster_floor: float | None
    flags_faster: bool = True


PEERS = [
    Peer("Google Benchmark", google_benchmark, 0.05, 0.07),
    Peer("oneDNN's CI", onednn_ci, 0.10, None, flags_faster=False),
    Peer("asv", asv, 0.10, 1 - 1 / 1.1),
    Peer("opperf", opperf, None, None),
]


def verdict_of(peer: Peer, finding: Finding, as_shipped: bool) -> str:
    change, is_significant = finding
    slower_floor = peer.slower_floor if as_shipped else OUR_FLOOR
    faster_floor = peer.faster_floor if as_shipped else OUR_FLOOR
    if is_significant and slower_floor is not None and change >= slower_floor:
        return "slower"
    if is_significant and peer.flags_faster and faster_floor and change <= -faster_floor:
        return "faster"
    return "unflagged"
