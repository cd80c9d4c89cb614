"""Running opdiff."""

import json
import subprocess
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[2] / "build"
OPDIFF = BUILD / "bin/opdiff"


def opdiff_json(folder: Path, *arguments: str | Path) -> tuple[int, Any]:
    """The exit code, and the report if there is one."""
    done = subprocess.run(
        [OPDIFF, *arguments, "--format=json"], cwd=folder, capture_output=True, check=False
    )
    return done.returncode, json.loads(done.stdout) if done.stdout else None
