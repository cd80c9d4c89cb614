"""Times report, history, prune and the page on large databases of made-up nights."""

import math
import os
import random
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from program import OPDIFF

ROUNDS = 14
NIGHTS_WITH_SAMPLES = 40
BATCHES = str([100_000 + 137 * batch for batch in range(16)]).replace(" ", "")
SOURCE = random.Random(1)


def copy_rows(database: sqlite3.Connection, table: str, sources: str, **columns: str) -> None:
    """Inserts run 1's row of the table once for each of the sources, with those columns changed."""
    names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(columns.get(name, f"seed.{name}") for name in names)
    seed = f"SELECT * FROM {table} WHERE {names[0]} = 1"
    database.execute(f"INSERT INTO {table} SELECT {values} FROM ({seed}) AS seed, {sources}")


def made_up_ratio(night: int, row: int) -> float:
    """One row in twenty has a step of 8%."""
    return math.exp(SOURCE.gauss(0, 0.006) + (0.08 if row % 20 == 0 and night > row else 0))


def make_database(path: Path, nights: int, rows: int) -> None:
    """One real night gives every column a likely value."""
    seed: list[str | Path] = [OPDIFF, "nightly", "seed", "reference", "reference", "--rev=0"]
    seed += ["--case=dot:lhs=8x8,rhs=8x8", "--pass=forward", "--budget=1s", "--db", path]
    subprocess.run(seed, capture_output=True, check=False)
    with closing(sqlite3.connect(path)) as database, database:
        database.create_function("made_up_ratio", 2, made_up_ratio)
        for table, count in (("n", nights), ("r", rows), ("k", ROUNDS)):
            database.execute(f"CREATE TEMP TABLE {table} ({table} INTEGER PRIMARY KEY)")
            database.executemany(
                f"INSERT INTO {table} VALUES (?)", zip(range(2, count + 2), strict=False)
            )
        copy_rows(database, "runs", "n", id="n", uuid="'uuid-' || n")
        for table in ("machines", "builds", "conclusions"):
            copy_rows(database, table, "n", run_id="n")
        date = "strftime('%Y-%m-%dT%H:%M:%SZ', '2000-01-01', n || ' days')"
        copy_rows(database, "nights", "n", run_id="n", series="'main'", revision="n", date=date)
        copy_rows(database, "row_keys", "r", id="r", case_text="'dot:lhs=' || r || 'x4,rhs=4x8'")
        database.execute("CREATE TEMP TABLE p AS SELECT n, r, made_up_ratio(n, r) AS x FROM n, r")
        bounds = {"ratio_low": "x - 0.015", "ratio_high": "x + 0.015"}
        bounds |= {"proven_low": "x - 0.025", "proven_high": "x + 0.025"}
        verdict = "iif(x > 1.04, 'slower', 'same')"
        place = {"run_id": "n", "row_id": "r", "position": "r - 2"}
        copy_rows(database, "results", "p", **place, **bounds, ratio="x", verdict=verdict)
        database.execute(
            "INSERT INTO rounds SELECT n, r, k, 'bnnb', 1, 1, ?1, ?1, NULL, NULL, NULL, NULL "
            "FROM n, r, k WHERE n > ?2",
            (BATCHES, nights + 1 - NIGHTS_WITH_SAMPLES),
        )


def cost_of(*command: str | Path) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    start_s = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed")
    return time.monotonic() - start_s, usage.ru_maxrss / 1e3


def show(name: str, *command: str | Path, repeats: int = 3) -> float:
    seconds, megabytes = map(median, zip(*(cost_of(*command) for _ in range(repeats)), strict=True))
    print(f"| {name} | {seconds:.2f} s | {megabytes:.0f} MB |", flush=True)
    return float(seconds)


def time_series(folder: Path, nights: int) -> list[float]:
    database = folder / f"{nights}.db"
    make_database(database, nights, 1000)
    commands = ["report", "report --format=html", "history main", "history main --format=html"]
    return [
        show(f"`{each}`, {nights} runs", OPDIFF, *each.split(), "--db", database)
        for each in commands
    ]


def time_page(folder: Path) -> None:
    make_database(folder / "wide.db", 1, 5000)
    cost_of(OPDIFF, "report", "--db", folder / "wide.db", "-o", folder / "page.html")
    (folder / "blank.html").write_text("")
    browser = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={folder}/profile"]
    browser += [f"--screenshot={folder}/shot.png", "--window-size=1280,900"]
    for name, file in (("a blank page", "blank.html"), ("the page of 5,000 rows", "page.html")):
        show(f"Chromium, from its start to a picture of {name}", *browser, folder / file, repeats=5)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print("| | Time | Memory |\n|---|--:|--:|")
        small, large = time_series(folder, 100), time_series(folder, 1000)
        show("`prune`, 1000 runs", OPDIFF, "prune", "--db", folder / "1000.db", repeats=1)
        time_page(folder)
        growth = ", ".join(f"{b / a:.1f}" for a, b in zip(small, large, strict=True))
        print(f"Ten times the runs took {growth} times as long.")


if __name__ == "__main__":
    main()
