"""Checks opdiff on a real GPU in 8 minutes, and leaves a summary and an archive of its logs."""

import argparse
import os
import shutil
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from runner import FailedError, Runner, SkippedError
from steps import STEPS

ROOT = Path(__file__).resolve().parents[2]


def unpacked(pack: Path, folder: Path) -> list[str]:
    """The workers and suites are the checkout's, so that a fix to them needs no new pack."""
    shutil.unpack_archive(pack / "opdiff.tar.gz", folder)
    for name in ("operators", "configs"):
        shutil.copytree(ROOT / name, folder / "share/opdiff" / name, dirs_exist_ok=True)
    # It runs through the packed loader, since this machine's C library may be older.
    loader = [str(folder / "bin/loader"), "--library-path", str(folder / "lib")]
    return [*loader, str(folder / "bin/opdiff")]


def outcome_of(step: Callable[[Runner], str], runner: Runner) -> tuple[str, str]:
    try:
        return "passed", step(runner)
    except SkippedError as skip:
        return "skipped", str(skip)
    except FailedError as failure:
        return "FAILED", str(failure)
    except Exception as error:  # the other steps must still get their chance
        return "FAILED", f"{type(error).__name__}: {error}"


def run_steps(runner: Runner, chosen: list[str], out: Path) -> bool:
    """The results are saved after each step, in case the machine is lost."""
    lines, outcomes = [], []
    runner.deadline_s = time.monotonic()
    for step, seconds in STEPS:
        runner.step, start_s = step.__name__, time.monotonic()
        runner.deadline_s += seconds
        if runner.step not in chosen:
            continue
        outcome, line = outcome_of(step, runner)
        outcomes.append(outcome)
        lines.append(f"{outcome:8}{runner.step:13}{time.monotonic() - start_s:4.0f} s  {line}\n")
        print(lines[-1], end="", flush=True)
        (out / "summary.txt").write_text("".join(lines))
        with tarfile.open(out / "gpu-check.tar.gz", "w:gz", compresslevel=1) as archive:
            archive.add(runner.logs, "gpu-check")
    return "passed" in outcomes and "FAILED" not in outcomes


def main() -> int:
    names = [step.__name__ for step, _ in STEPS]
    parser = argparse.ArgumentParser(prog="tools/gpu-check", description=__doc__)
    parser.add_argument("build", nargs="?", default="cuda")
    parser.add_argument("--out", type=Path, default=Path("build-gpu-results"), metavar="FOLDER")
    parser.add_argument("--pack", type=Path, default=ROOT / "build-gpu-check", metavar="FOLDER")
    parser.add_argument("--step", action="append", choices=names, help="run only these")
    arguments = parser.parse_args()
    if not (arguments.pack / "opdiff.tar.gz").exists():
        parser.error(
            f"{arguments.pack} holds no pack. Run 'tools/gpu-check pack' where opdiff builds, "
            "and bring its folder build-gpu-check along"
        )
    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        # The worker is compiled even without a GPU, which shows that all else is in place.
        os.environ.update(OPDIFF_CACHE=str(work / "cache"), OPDIFF_ASSUME_GPU="1")
        command = unpacked(arguments.pack, work / "pack")
        runner = Runner(command, arguments.build, work / "logs", work / "cache")
        runner.logs.mkdir()
        has_passed = run_steps(runner, arguments.step or names, arguments.out)
    print(f"The summary and the logs are in {arguments.out}.")
    return 0 if has_passed else 1


if __name__ == "__main__":
    sys.exit(main())
