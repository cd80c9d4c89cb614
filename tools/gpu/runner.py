"""Runs opdiff for the steps of gpu-check, within their time, and keeps all that it prints."""

import json
import shlex
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# After an interrupt, opdiff stores and reports what it has.
GRACE_S = 3


class FailedError(Exception):
    """Ends a step as failed."""


class SkippedError(Exception):
    """Ends a step that this machine cannot run."""


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise FailedError(complaint)


@dataclass
class Runner:
    command: list[str]
    build: str
    logs: Path  # all of this folder goes into the archive
    cache: Path
    step: str = ""
    deadline_s: float = 0

    def opdiff(self, name: str, *words: str | Path) -> Json:
        """Gives the command's JSON, whatever its exit code is."""
        answer, log = (self.logs / f"{self.step}-{name}.{kind}" for kind in ("json", "log"))
        command = [*self.command, *map(str, words), f"--db={self.logs / 'opdiff.db'}"]
        command += [f"--output={answer}"]
        left_s = self.deadline_s - time.monotonic() - GRACE_S
        require(left_s > 0, f"no time was left for '{name}'")
        with log.open("w") as file:
            print(shlex.join(command), file=file, flush=True)
            with subprocess.Popen(command, stdout=file, stderr=file) as process:
                try:
                    process.wait(left_s)
                except subprocess.TimeoutExpired:
                    interrupt(process)
                    raise FailedError(f"'{name}' ran out of time; see {log.name}") from None
        last_line = log.read_text(errors="replace").strip().splitlines()[-1]
        require(answer.exists(), f"{log.name} ends with: {last_line}")
        report: Json = json.loads(answer.read_text())
        return report


def interrupt(process: "subprocess.Popen[bytes]") -> None:
    process.send_signal(signal.SIGINT)
    try:
        process.wait(GRACE_S)
    except subprocess.TimeoutExpired:
        process.kill()
