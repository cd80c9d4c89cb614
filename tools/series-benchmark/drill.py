"""Puts gate, nightly and bisect to a repository of the SDK example, with faults at known commits.

An argument names a folder to leave the repository and its database in.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from program import BUILD, opdiff_json

COMMITS, BROKEN_BUILD, WRONG, SLOW = 16, 7, 11, 9
BISECTIONS = 10
CASE = "dot:lhs=100x128,rhs=128x128"
ROWS = ["--pass=forward", f"--case={CASE}", "--case=broadcast_mul:lhs=256x256,rhs=256x256"]
ROWS += ["--case=clip:data=256x256,limit=0.5"]
CONFIG = f"""builds:
  mylib:
    repository: .
    command: |
      cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH={BUILD} \\
        -DCMAKE_CXX_FLAGS=-falign-functions=4096
      cmake --build build
    produces: worker:build/bench
"""


def source_at(commit: int, original: str) -> str:
    source = original.replace("void multiply(", "[[gnu::noinline]] void multiply(")
    if commit >= SLOW:
        # Computes 8 rows of every 100 twice.
        again = "multiply(call.inputs[0].floats(), call.inputs[1].floats(), "
        again += "call.outputs[0].floats(), product.m * 8 / 100, product.n, product.k);"
        source = source.replace("product.n, product.k);", "product.n, product.k);" + again)
    if commit == WRONG:
        source = source.replace("c[i] = a[i] * b[i];", "c[i] = a[i] * b[i] * 1.001F;")
    return source + ("#error unfinished\n" if commit == BROKEN_BUILD else f"// {commit}\n")


def make_repository(folder: Path) -> None:
    example = BUILD / "share/opdiff/operators/example"
    shutil.copy(example / "CMakeLists.txt", folder)
    (folder / "opdiff.yaml").write_text(CONFIG)
    git = ["git", "-c", "user.name=drill", "-c", "user.email=drill@example.com"]
    subprocess.run([*git, "init", "--quiet", "--initial-branch=main"], cwd=folder, check=True)
    for commit in range(COMMITS):
        (folder / "bench.cpp").write_text(source_at(commit, (example / "bench.cpp").read_text()))
        for words in (
            ["add", "bench.cpp", "CMakeLists.txt"],
            ["commit", "--quiet", "-m", f"Change {commit}"],
            ["tag", f"c{commit}"],
        ):
            subprocess.run([*git, *words], cwd=folder, check=True)


def try_gates(folder: Path) -> bool:
    """Each commit against the last one before it that builds and is right."""
    codes, expected = [], []
    for commit in range(1, COMMITS):
        base = commit - (2 if commit - 1 in (BROKEN_BUILD, WRONG) else 1)
        codes.append(opdiff_json(folder, "gate", f"mylib@c{base}", f"mylib@c{commit}", *ROWS)[0])
        expected.append({SLOW: 1, BROKEN_BUILD: 2, WRONG: 3}.get(commit, 0))
    print(f"gate, commits 1 to {COMMITS - 1}: {codes}; expected {expected}", flush=True)
    return codes == expected


def try_nights(folder: Path) -> bool:
    news = []
    for commit in range(COMMITS):
        night = [f"--rev=c{commit}", f"--date=2026-03-{commit + 1:02}", *ROWS]
        _, report = opdiff_json(folder, "nightly", "main", "mylib@c0", f"mylib@c{commit}", *night)
        for finding in report["findings"] if report else []:
            if finding["state"] == "new":
                news.append((commit, finding["kind"], finding["since"]))
    expected = [(SLOW, "slower", f"c{SLOW}"), (WRONG, "broken", f"c{WRONG}")]
    print(f"nightly, what was new: {news}; expected {expected}", flush=True)
    return news == expected


def try_bisections(folder: Path) -> bool:
    start_s = time.monotonic()
    ends = ("mylib@c0", "mylib@main")
    reports = [opdiff_json(folder, "bisect", *ends, f"--case={CASE}")[1] for _ in range(BISECTIONS)]
    hits = [each for each in reports if each and each["subject"] == f"Change {SLOW}"]
    ratios = " ".join(f"{each['ratio']:.3f}" for each in hits)
    each_s = (time.monotonic() - start_s) / BISECTIONS
    print(f"bisect: found in {len(hits)} of {BISECTIONS}, {each_s:.1f} s each; ratios {ratios}")
    return len(hits) == BISECTIONS


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else scratch).resolve()
        folder.mkdir(exist_ok=True)
        os.environ["OPDIFF_CACHE"] = str(folder / "cache")
        make_repository(folder)
        sys.exit(not all([try_gates(folder), try_nights(folder), try_bisections(folder)]))


if __name__ == "__main__":
    main()
