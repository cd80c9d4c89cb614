"""Reads the JSON of 'opdiff compare cuda torch', and sets the long calls' times side by side."""

import json
import sys
from pathlib import Path

LEAST_NS = 50_000
TARGET = 0.05


def main() -> None:
    rows = [
        row
        for row in json.loads(Path(sys.argv[1]).read_text())["rows"]
        if row["ratio"] and row["new_ns"] > LEAST_NS
    ]
    print("     ours   PyTorch  ours/its")
    for row in rows:
        times = f"{row['base_ns'] / 1e3:6.0f} us {row['new_ns'] / 1e3:6.0f} us"
        print(f"{times} {1 / row['ratio']:9.3f}  {row['case']} {row['pass']}")
    close = sum(abs(1 / row["ratio"] - 1) <= TARGET for row in rows)
    print(f"{close} of {len(rows)} calls over 50 us are within the target of 5%.")
    print("Only for the products and BatchNorm does PyTorch call the same libraries as we do.")


if __name__ == "__main__":
    main()
