"""The raw records as Markdown tables and a chart."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

from matplotlib.figure import Figure

import hunts
import model_costs
import speed_lines
from bench import Json
from peers import OUR_FLOOR, PEERS, verdict_of

FLAGS = ("slower", "faster")


def table(header: list[str], lines: list[list[str]]) -> str:
    return "".join(
        f"| {' | '.join(cells)} |\n" for cells in [header, ["---"] * len(header), *lines]
    )


def rows_of(reports: list[Json]) -> list[Json]:
    return [row for report in reports for row in report["rows"]]


def alarms(reports: list[Json]) -> str:
    count = sum(any(row["verdict"] in FLAGS for row in report["rows"]) for report in reports)
    return f"{count} of {len(reports)}"


def share_within(reports: list[Json], verdict: str, row_s: float) -> str:
    rows = rows_of(reports)
    limit_ns = row_s * 1e9 * len(reports[0]["rows"])
    reached = [row for row in rows if row["verdict"] == verdict]
    in_time = sum(row["decided_after_ns"] <= limit_ns for row in reached)
    mean_s = sum(report["spent_ns"] for report in reports) / len(rows) / 1e9
    return (
        f"{in_time / len(rows):.1%} of {len(rows)} rows in {row_s:g} s a row; "
        f"{len(reached) / len(rows):.1%} in the end, at {mean_s:.2f} s a row on average"
    )


def false_alarms(reports: list[Json]) -> str:
    copies = [report for report in reports if report["uses_copy"]]
    return f"{alarms(reports)}; with the library's copy, {alarms(copies)}"


def alarms_and_rounds(reports: list[Json]) -> str:
    """A row with too few rounds cannot be flagged, so the fewest are given beside the count."""
    rounds = [row["rounds"] for report in reports for row in report["rows"]]
    return f"{alarms(reports)}, with {min(rounds)} to {max(rounds)} rounds a row"


def call_time_pairs(records: list[Json]) -> list[tuple[str, float, float]]:
    """Each case with Google Benchmark's median time, and the median of opdiff's over it."""
    by_case: dict[str, list[Json]] = {}
    for record in records:
        by_case.setdefault(record["case"], []).append(record)
    return [
        (
            case,
            median(pair["theirs"] for pair in pairs),
            median(pair["ours"] / pair["theirs"] for pair in pairs),
        )
        for case, pairs in by_case.items()
    ]


def call_time_agreement(records: list[Json], most: float = 0.03) -> str:
    pairs = call_time_pairs(records)
    close = sum(abs(ratio - 1) <= max(most, 50 / ns) for _, ns, ratio in pairs)
    ratios = [ratio - 1 for _, _, ratio in pairs]
    return f"{close} of {len(pairs)} rows; from {min(ratios):+.1%} to {max(ratios):+.1%}"


def default_suite(reports: list[Json]) -> str:
    """The peer's time is its calls alone, at the times that this run measured."""
    report = reports[-1]
    rows = sorted(report["rows"], key=lambda row: -row["base_ns"])
    times_ns = [row["decided_after_ns"] or math.inf for row in rows]
    needed_ns = max(sorted(times_ns)[math.ceil(0.9 * len(rows)) - 1], *times_ns[:2])
    needed_s = needed_ns / 1e9 + report["wall_s"] - report["spent_ns"] / 1e9
    peer_s = 125 * sum(row["base_ns"] + row["new_ns"] for row in rows) / 1e9
    decided = sum(row["verdict"] != "unsure" for row in rows)
    return (
        f"{needed_s:.0f} s with the accuracy check, {needed_s / peer_s:.2f} of {peer_s:.0f} s; "
        f"{decided} of {len(rows)} rows in the end"
    )


def extra_rows(reports: list[Json]) -> str:
    rows = rows_of(reports)
    found = sum(row["verdict"] == "slower" for row in rows)
    change = median(row["ratio"] for row in rows) - 1
    return f"`slower` in {found} of {len(rows)} reports, measured at {change:+.1%} in time"


def under_load(reports: list[Json]) -> str:
    rows = rows_of(reports)
    unsure = fmean(row["verdict"] == "unsure" for row in rows)
    return f"{alarms(reports)} with a false alarm; {unsure:.0%} of rows `unsure` after 1 s a row"


def passed_gates(reports: list[Json]) -> str:
    return f"{sum(report['exit_code'] == 0 for report in reports)} of {len(reports)}"


def faulty_gates(reports: list[Json]) -> str:
    return ", ".join(f"{report['fault']} {report['exit_code']}" for report in reports)


def worker_start(records: list[Json]) -> str:
    return f"{median(record['start_ms'] for record in records):.1f} ms"


TARGETS: list[tuple[str, str, str, Callable[[list[Json]], str]]] = [
    ("unchanged", "Same-build reports with a false alarm", "at most 1% of 300", false_alarms),
    (
        "minilm_unchanged",
        "MiniLM against itself",
        "rows of 90% of its time in 150 imports",
        model_costs.decided_share,
    ),
    ("models_unchanged", "A model's rows account for", "90 to 110%", model_costs.coverages),
    (
        "minilm_beside_plain_loop",
        "MiniLM's time and memory beside a plain loop's",
        "within 5%; under twice",
        model_costs.beside_plain_loop,
    ),
    (
        "five_percent",
        "+5% found at threshold 3%",
        "95% in 0.5 s a row",
        lambda reports: share_within(reports, "slower", 0.5),
    ),
    (
        "two_percent",
        "+2% found at threshold 1%",
        "90% in 3 s a row",
        lambda reports: share_within(reports, "slower", 3),
    ),
    (
        "unchanged",
        "No change shown `same` at threshold 3%",
        "95% in 1 s a row",
        lambda reports: share_within(reports, "same", 1),
    ),
    (
        "time_per_call",
        "Time per call against Google Benchmark",
        "within 3%, or 50 ns",
        call_time_agreement,
    ),
    (
        "time_per_inference_call",
        "The same for normalisations, attention, reorders and integer products",
        "within 5%",
        lambda records: call_time_agreement(records, 0.05),
    ),
    (
        "default_suite",
        "`default`: 90% of rows decided, with the largest two",
        "a third of 25 + 100 calls a side",
        default_suite,
    ),
    ("unchanged_gate", "Same-build gates on `quick` that exit 0", "19 of 20", passed_gates),
    ("faulty_gate", "A gate's exit code over each kind of fault", "never 0", faulty_gates),
    ("worker_start", "Start of a native worker", "15 ms", worker_start),
    ("extra_rows", "A product with 5% more rows", "found", extra_rows),
    ("under_load", "Same-build reports beside a bursty load", "none false", under_load),
    (
        "torch_unchanged",
        "PyTorch against itself: `same`",
        "90% in 80 imports",
        lambda reports: speed_lines.in_imports(reports, "same"),
    ),
    (
        "torch_five_percent",
        "PyTorch with +5%: `slower`",
        "90% in 80 imports",
        lambda reports: speed_lines.in_imports(reports, "slower"),
    ),
    ("torch_one_row", "One row of PyTorch 3 times slower", "24 imports", speed_lines.first_finding),
    (
        "others_unchanged",
        "Other frameworks: `same`",
        "80% in 80 imports",
        speed_lines.each_in_imports,
    ),
    ("torch_false_alarms", "PyTorch reports with a false alarm", "at most 1%", alarms_and_rounds),
    (
        "hundreds_of_rows",
        "450 small rows, beside 81b59ed",
        "0.5 of its time",
        speed_lines.beside_released,
    ),
    ("thousands_of_rows", "Ten times as many rows", "11 times, 500 MB", speed_lines.growth),
    (
        "five_percent_beside_released",
        "+5% found in 95% of rows, beside 81b59ed",
        "0.6 of its time",
        speed_lines.found_beside_released,
    ),
    (
        "one_percent",
        "+1% found at threshold 0.5%",
        "90% in 3 s a row",
        lambda reports: share_within(reports, "slower", 3),
    ),
    ("two_jobs", "`--threads 1 --jobs 2`", "1.6 times as quick", speed_lines.two_jobs),
    ("hunt_planted", "Cases of oneDNN that a hunt tries", "2,000 a minute", hunts.cases_a_minute),
    (
        "hunt_torch",
        "A hunt of PyTorch, in 8 minutes",
        "400 operators, 2,000 cases",
        hunts.torch_coverage,
    ),
    ("hunt_planted", "A planted 30% found as one cause", "9 of 10", hunts.planted_found),
    (
        "hunt_unchanged",
        "Same-build hunts of oneDNN with a `slower`",
        "0 of 20",
        hunts.hunts_with_alarm,
    ),
    ("hunt_torch_unchanged", "The same of PyTorch", "0 of 5", hunts.hunts_with_alarm),
    (
        "hunt_beside_blind",
        "Causes found, beside blind cases",
        "twice as many",
        hunts.causes_beside_blind,
    ),
    (
        "explain_planted",
        "`explain` names a planted function first",
        "10 of 10 in 30 s",
        hunts.named_first,
    ),
]


@dataclass(frozen=True)
class Rule:
    tool: str
    floor: str
    as_shipped: bool
    verdicts: Callable[[Json], list[str]]


def rules() -> list[Rule]:
    def of_peer(index: int, as_shipped: bool) -> Rule:
        peer = PEERS[index]
        floor = f"{peer.slower_floor:.0%}, as shipped" if as_shipped else f"{OUR_FLOOR:.0%}"
        return Rule(
            peer.name,
            floor,
            as_shipped,
            lambda record: [
                verdict_of(peer, each, as_shipped) for each in record[peer.name]["findings"]
            ],
        )

    ours = Rule(
        "opdiff",
        "3%, as shipped",
        True,
        lambda record: [row["verdict"] for row in record["opdiff"]["rows"]],
    )
    return [ours] + [
        of_peer(index, as_shipped)
        for index, peer in enumerate(PEERS)
        for as_shipped in ([True, False] if peer.slower_floor else [False])
    ]


def shares_found(rule: Rule, records: list[Json]) -> dict[float, float]:
    return {
        slowdown: fmean(
            verdict == "slower"
            for record in records
            if record["slowdown"] == slowdown
            for verdict in rule.verdicts(record)
        )
        for slowdown in sorted({record["slowdown"] for record in records})
    }


def same_build_alarms(rule: Rule, records: list[Json]) -> str:
    plain = [rule.verdicts(record) for record in records if record["slowdown"] == 0]
    return f"{sum(any(each in FLAGS for each in verdicts) for verdicts in plain)} of {len(plain)}"


def peers_table(records: list[Json]) -> str:
    slowdowns = sorted({record["slowdown"] for record in records} - {0})
    lines = []
    for rule in rules():
        shares = shares_found(rule, records)
        wall_s = fmean(record[rule.tool]["wall_s"] for record in records)
        lines.append(
            [rule.tool, rule.floor, f"{wall_s:.1f} s", same_build_alarms(rule, records)]
            + [f"{shares[slowdown]:.0%}" for slowdown in slowdowns]
        )
    header = ["Tool", "Floor", "Wall time", "Same-build reports with a false alarm"]
    return table(header + [f"+{slowdown:.0%}" for slowdown in slowdowns], lines)


def draw_chart(records: list[Json], file: Path) -> None:
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    tools = ["opdiff", *(peer.name for peer in PEERS)]
    for panel, as_shipped in zip(panels, (True, False), strict=True):
        for rule in rules():
            if rule.tool != "opdiff" and rule.as_shipped != as_shipped:
                continue
            shares = shares_found(rule, records)
            index = tools.index(rule.tool)
            panel.plot(
                [100 * slowdown for slowdown in shares],
                [100 * share for share in shares.values()],
                color=["black", "C0", "C1", "C2", "C3"][index],
                marker="os^Dv"[index],
                linewidth=2.5 if index == 0 else 1.2,
                label=f"{rule.tool} ({same_build_alarms(rule, records)})",
            )
        panel.axvline(100 * OUR_FLOOR, color="grey", linestyle=":")
        panel.set_title("Floors as shipped" if as_shipped else "Peers' floors lowered to 3%")
        panel.set_xlabel("True slowdown (%)")
        panel.grid(alpha=0.3)
        panel.legend(
            title="Same-build reports with a false alarm",
            loc="upper center",
            bbox_to_anchor=(0.5, -0.15),
            ncols=2,
            frameon=False,
        )
    panels[0].set_ylabel("Rows flagged slower (%)")
    figure.savefig(file, dpi=110, metadata={"Software": None})


def render(results: dict[str, list[Json]]) -> str:
    lines = [
        [title, target, summarise(results[name])]
        for name, title, target, summarise in TARGETS
        if results.get(name)
    ]
    text = table(["", "Target", "Measured"], lines)
    if results.get("side_by_side"):
        text += "\n" + peers_table(results["side_by_side"])
    if pairs := results.get("time_per_call", []) + results.get("time_per_inference_call", []):
        text += "\n" + table(
            ["Case", "Google Benchmark", "opdiff"],
            [
                [f"`{case}`", f"{ns / 1000:.1f} us", f"{ratio - 1:+.1%}"]
                for case, ns, ratio in call_time_pairs(pairs)
            ],
        )
    return text
