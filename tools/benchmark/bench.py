"""The builds and programs under test, and one report from opdiff."""

import json
import os
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
RELEASE = "onednn@3.13.4"
QUICK_FORWARD = ["--suite", "quick", "--pass", "forward"]
# The exit codes with which a report is printed.
ANSWERS = (0, 1, 3, 4)

Json = dict[str, Any]


def output_of(
    command: list[str | Path],
    environment: dict[str, str] | None = None,
    exit_codes: tuple[int, ...] = (0,),
) -> str:
    done = subprocess.run(
        command, env=os.environ | (environment or {}), capture_output=True, text=True, check=False
    )
    if done.returncode not in exit_codes:
        raise SystemExit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Bench:
    folder: Path
    cases: list[str]
    worker: Path
    # What opdiff gives its own workers, so that the peers' threads are pinned too.
    pinning: dict[str, str]
    machine: str

    @property
    def library_copy(self) -> str:
        return f"onednn:{self.folder / 'a-copy-of-the-library-under-a-longer-path'}"

    def program(self, name: str) -> Path:
        return self.folder / "build/tools/benchmark" / name

    def compare(
        self, options: list[str], base: str = RELEASE, new: str = RELEASE, verb: str = "compare"
    ) -> Json:
        """The run's JSON, with the whole command's wall time added."""
        start_s = time.monotonic()
        report: Json = json.loads(opdiff(self.folder, [verb, base, new, *options]))
        report["wall_s"] = time.monotonic() - start_s
        for side in ("base", "new"):
            del report[side]
        return report


def opdiff(folder: Path, words: list[str]) -> str:
    database = folder / "scratch.db"
    database.unlink(missing_ok=True)
    command: list[str | Path] = [folder / "prefix/bin/opdiff", *words]
    return output_of([*command, "--format", "json", "--db", database], exit_codes=ANSWERS)


def set_up(folder: Path) -> Bench:
    """Works on an installed copy of opdiff, so that the checkout may change meanwhile."""
    output_of(["cmake", "--install", ROOT / "build", "--prefix", folder / "prefix"])
    run = json.loads(opdiff(folder, ["check", RELEASE, *QUICK_FORWARD]))
    build = run["base"]
    bench = Bench(
        folder,
        [row["case"] for row in run["rows"]],
        next(Path(file) for file in build["file_hashes"] if re.search("/worker$", file)),
        {name: value for name, value in build["environment"].items() if name.startswith("OMP_")},
        f"{run['machine']['cpu']}, {build['threads']} threads, {build['details']['isa']}",
    )

    prefix = Path(build["library"]).parents[1]
    copy = Path(bench.library_copy.removeprefix("onednn:"))
    if not copy.exists():
        shutil.copytree(prefix, copy, symlinks=True)
    opdiff(folder, ["check", bench.library_copy, *QUICK_FORWARD])

    options = [
        "-DOPDIFF_BUILD_BENCHMARK=ON",
        "-DOPDIFF_BUILD_TESTS=OFF",
        f"-DONEDNN_PREFIX={prefix}",
    ]
    output_of(["cmake", "-S", ROOT, "--preset", "default", "-B", folder / "build", *options])
    targets = ["peer-program", "extra-rows-worker", "faulty-worker"]
    output_of(["cmake", "--build", folder / "build", "--target", *targets])
    return bench
