"""Sums up the records of frameworks.py and many_rows.py, each in the words of one line."""

import math
from statistics import fmean, median

from bench import Json


def share_of(reports: list[Json], verdict: str) -> float:
    rows = [row for report in reports for row in report["rows"]]
    return fmean(row["verdict"] == verdict for row in rows if row["verdict"] != "unsupported")


def in_imports(reports: list[Json], verdict: str) -> str:
    imports = max(report["wall_s"] / report["import_s"] for report in reports)
    one_s = median(report["import_s"] for report in reports)
    return f"{share_of(reports, verdict):.0%} in at most {imports:.0f} imports of {one_s:.2f} s"


def each_in_imports(reports: list[Json]) -> str:
    return "; ".join(f"{report['build']} {in_imports([report], 'same')}" for report in reports)


def first_finding(reports: list[Json]) -> str:
    if any(report["found_s"] is None for report in reports):
        return "it was missed"
    imports = max(report["found_s"] / report["import_s"] for report in reports)
    flagged = sum(row["verdict"] == "slower" for report in reports for row in report["rows"])
    return f"shown after at most {imports:.0f} imports; {flagged} flagged in {len(reports)} runs"


def decided(report: Json) -> int:
    return sum(row["verdict"] != "unsure" for row in report["rows"])


def wall_s(records: list[Json], name: str) -> float:
    return median(float(record[name]["wall_s"]) for record in records)


def beside_released(records: list[Json]) -> str:
    now_s, then_s = wall_s(records, "now"), wall_s(records, "released")
    now, then = (fmean(decided(each[name]) for each in records) for name in ("now", "released"))
    times = f"{now:.0f} rows in {now_s:.1f} s, against {then:.0f} in {then_s:.1f} s"
    return f"{now_s / then_s:.2f}: {times}"


def verdict_s(report: Json, row: Json) -> float:
    """The command's wall time up to the row's verdict."""
    return float(report["wall_s"] + (row["decided_after_ns"] - report["spent_ns"]) / 1e9)


def found_beside_released(records: list[Json]) -> str:
    """Each report's time is up to the verdict of its last row but one in twenty."""

    def time_s(name: str) -> float:
        times_s = sorted(
            verdict_s(report, row) if row["verdict"] == "slower" else math.inf
            for report in (record[name] for record in records)
            for row in report["rows"]
        )
        return float(times_s[int(0.95 * (len(times_s) - 1))])

    now_s, then_s = time_s("now"), time_s("released")
    return f"{now_s / then_s:.2f}: {now_s:.1f} s against {then_s:.1f} s"


def most_decided_s(report: Json) -> float:
    """The wall time up to the verdict of the last row but one in a hundred."""
    times_s = sorted(
        math.inf if row["verdict"] == "unsure" else verdict_s(report, row) for row in report["rows"]
    )
    return times_s[math.ceil(0.99 * len(times_s)) - 1]


def growth(records: list[Json]) -> str:
    few, many = records[-1]["few"], records[-1]["many"]
    return (
        f"{many['wall_s'] / few['wall_s']:.1f} times, "
        f"and {most_decided_s(many) / most_decided_s(few):.1f} for 99% of the rows: "
        f"{decided(many)} rows in {many['wall_s']:.0f} s; {records[-1]['peak_bytes'] / 1e6:.0f} MB"
    )


def two_jobs(records: list[Json]) -> str:
    flagged = sum(
        any(row["verdict"] in ("slower", "faster") for row in record["two"]["rows"])
        for record in records
    )
    speed = wall_s(records, "one") / wall_s(records, "two")
    return f"{speed:.2f} times as quick; {flagged} of {len(records)} with a false alarm"
