"""What the two kinds of model share: a pass through a model gives a time to each of its parts."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from .clock import Clock
from .own_program import OwnProgram

MOST_CALLERS = 3


def whole_case(path: Path, settings: dict[str, Any]) -> str:
    params = {"name": path.stem} | settings
    words = [re.sub(r"[^\w.+/=-]", "_", f"{name}={value}") for name, value in params.items()]
    return "model:" + ",".join(words)


def callers_text(names: Iterable[str]) -> str:
    """Layers that differ only in their number are named once."""
    distinct = list(dict.fromkeys(filter(None, names)))
    groups: dict[str, list[str]] = {}
    for name in distinct:
        groups.setdefault(re.sub(r"\d+", "*", name), []).append(name)
    shown = [pattern if len(each) > 1 else each[0] for pattern, each in groups.items()]
    more = f" and {len(shown) - MOST_CALLERS} more" if len(shown) > MOST_CALLERS else ""
    return ", ".join(shown[:MOST_CALLERS]) + more


def by_part(batches_ns: list[Counter[str]]) -> dict[str, list[int]]:
    cases = dict.fromkeys(case for batch in batches_ns for case in batch)
    return {case: [batch[case] for batch in batches_ns] for case in cases}


class PartsProgram(OwnProgram):
    """`time_parts_ns` makes that many passes, and gives each part's time in all of them."""

    def __init__(
        self, call: Callable[[], Any], time_parts_ns: Callable[[int, Clock], Counter[str]]
    ) -> None:
        super().__init__(call)
        self.time_parts_ns = time_parts_ns
        self.batches_ns: list[Counter[str]] = []

    def make_first_call(self) -> None:
        self.call()

    def warm_up(self, calls: int, clock: Clock) -> None:
        self.time_parts_ns(calls, clock)

    def time_calls_ns(self, calls: int, clock: Clock) -> int:
        start_ns = clock()
        self.batches_ns.append(self.time_parts_ns(calls, clock))
        return clock() - start_ns

    def part_batches_ns(self) -> dict[str, list[int]]:
        return by_part(self.batches_ns)
