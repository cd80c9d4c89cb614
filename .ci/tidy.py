"""Runs clang-tidy on each file, unless it passed before with the same text and project headers.

Usage, from the project's root: tidy.py CACHE_FOLDER FILE...
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def add_with_headers(file: Path, found: set[Path]) -> None:
    if file in found or not file.exists():
        return
    found.add(file)
    for name in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE):
        add_with_headers(Path(name), found)


def passes(file: Path, cache: Path, version: bytes) -> bool:
    inputs = {folder / ".clang-tidy" for folder in file.parents}
    add_with_headers(file, inputs)
    texts = [each.read_bytes() for each in sorted(inputs) if each.exists()]
    mark = cache / hashlib.sha256(b"\0".join([version, *texts])).hexdigest()
    if mark.exists():
        return True
    command = ["clang-tidy", "-p", "build", "--quiet", "--extra-arg=-Wno-unknown-warning-option"]
    done = subprocess.run([*command, file], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
        return False
    mark.touch()
    return True


def main() -> int:
    cache = Path(sys.argv[1])
    cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output(["clang-tidy", "--version"]).partition(b"Host CPU")[0]
    built = {entry["file"] for entry in json.loads(Path("build/compile_commands.json").read_text())}
    names = [name for name in sys.argv[2:] if os.path.abspath(name) in built]
    # Without NVIDIA's headers, the CUDA backend is not.
    for name in sorted(set(sys.argv[2:]) - set(names)):
        print(f"{name} is not built here, so clang-tidy skips it")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda name: passes(Path(name), cache, version), names))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
