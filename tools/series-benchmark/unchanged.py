"""Counts the false alarms of a series in which nothing changes, far from its anchor."""

import sys
import tempfile
from pathlib import Path

from program import opdiff_json

NIGHTS = 30


def main() -> None:
    alarms = refuted = 0
    with tempfile.TemporaryDirectory() as folder:
        for night in range(int(sys.argv[1]) if len(sys.argv) > 1 else NIGHTS):
            builds = ["onednn@2.3", "onednn@3.13.4", "--suite=quick"]
            code, report = opdiff_json(Path(folder), "nightly", "main", *builds)
            alarms += night > 0 and code == 1
            refuted += any(finding["kind"] == "refuted" for finding in report["findings"])
    print(f"Of {night} nights after the first, {alarms} had an alarm and {refuted} a refuted one.")


if __name__ == "__main__":
    main()
