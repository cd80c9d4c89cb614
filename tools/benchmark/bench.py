"""The builds and programs under test, and one report from opdiff."""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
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


def worker_start_s(command: list[str], environment: dict[str, str]) -> float:
    """From the spawn until the greeting has been read."""
    ours, theirs = socket.socketpair()
    with ours, theirs, ours.makefile() as lines, tempfile.TemporaryFile() as log:
        start_s = time.monotonic()
        pid = os.posix_spawn(
            command[0],
            command,
            environment | {"OPDIFF_PROTOCOL": "1"},
            file_actions=[
                (os.POSIX_SPAWN_DUP2, log.fileno(), 2),
                (os.POSIX_SPAWN_DUP2, theirs.fileno(), 3),
            ],
        )
        theirs.close()
        greeting = lines.readline()
        elapsed_s = time.monotonic() - start_s
    os.waitpid(pid, 0)
    if not greeting.startswith("hello"):
        raise SystemExit(f"the worker said {greeting!r}")
    return elapsed_s


@dataclass(frozen=True)
class Bench:
    folder: Path
    cases: list[str]
    worker: Path
    # What opdiff gives its own workers, so that the peers' threads are pinned too.
    pinning: dict[str, str]
    machine: str
    opdiff: Path

    @property
    def library_copy(self) -> str:
        return f"onednn:{self.folder / 'a-copy-of-the-library-under-a-longer-path'}"

    def program(self, name: str) -> Path:
        return self.folder / "build/tools/benchmark" / name

    def compare(
        self,
        options: list[str],
        base: str = RELEASE,
        new: str = RELEASE,
        verb: str = "compare",
        watch: Callable[["subprocess.Popen[str]"], None] = lambda _process: None,
    ) -> Json:
        """The run's JSON, with the whole command's wall time and that of its first finding."""
        database = self.folder / "scratch.db"
        database.unlink(missing_ok=True)
        command = [str(self.opdiff), verb, base, new, *options, "--format=json", f"--db={database}"]
        with tempfile.TemporaryFile("w+") as answer:
            start_s = time.monotonic()
            with subprocess.Popen(command, stdout=answer, stderr=subprocess.PIPE, text=True) as run:
                threading.Thread(target=watch, args=(run,), daemon=True).start()
                log = [(time.monotonic() - start_s, line) for line in run.stderr or []]
            wall_s = time.monotonic() - start_s
            if run.returncode not in ANSWERS:
                raise SystemExit("opdiff failed:\n" + "".join(line for _, line in log))
            answer.seek(0)
            report: Json = json.load(answer)
        for side in ("base", "new"):
            del report[side]
        found_s = next((at_s for at_s, line in log if "found: " in line), None)
        return report | {"wall_s": wall_s, "found_s": found_s}


def check(folder: Path, build: str, options: list[str]) -> Json:
    command: list[str | Path] = [folder / "prefix/bin/opdiff", "check", build, *options]
    (folder / "scratch.db").unlink(missing_ok=True)
    run: Json = json.loads(output_of([*command, "--format=json", "--db", folder / "scratch.db"]))
    return run


def set_up(folder: Path) -> Bench:
    """Works on an installed copy of opdiff, so that the checkout may change meanwhile."""
    output_of(["cmake", "--install", ROOT / "build", "--prefix", folder / "prefix"])
    run = check(folder, RELEASE, QUICK_FORWARD)
    build = run["base"]
    bench = Bench(
        folder,
        [row["case"] for row in run["rows"]],
        next(Path(file) for file in build["file_hashes"] if re.search("/worker$", file)),
        {name: value for name, value in build["environment"].items() if name.startswith("OMP_")},
        f"{run['machine']['cpu']}, {build['threads']} threads, {build['details']['isa']}",
        folder / "prefix/bin/opdiff",
    )

    prefix = Path(build["library"]).parents[1]
    copy = Path(bench.library_copy.removeprefix("onednn:"))
    if not copy.exists():
        shutil.copytree(prefix, copy, symlinks=True)
    check(folder, bench.library_copy, QUICK_FORWARD)

    options = [
        "-DOPDIFF_BUILD_BENCHMARK=ON",
        "-DOPDIFF_BUILD_TESTS=OFF",
        f"-DONEDNN_PREFIX={prefix}",
    ]
    output_of(["cmake", "-S", ROOT, "--preset", "default", "-B", folder / "build", *options])
    targets = ["peer-program", "extra-rows-worker", "faulty-worker", "planted-worker"]
    output_of(["cmake", "--build", folder / "build", "--target", *targets])
    return bench
