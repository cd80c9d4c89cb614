"""Names a model and its parts, for either kind of model."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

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
