"""Experiments on hundreds and thousands of small rows, and against the last release's speed."""

import math
import os
import random
import subprocess
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bench import QUICK_FORWARD, RELEASE, ROOT, Bench, Json, output_of

RELEASED = "81b59ed"
SIZES = [1, 1, 2, 3, 4, 5, 8, 13, 16, 17, 32, 48, 64, 100, 128, 255, 256, 512, 1000, 1024, 2048]
MOST_FLOPS = 50_000_000
MOST_ELEMENTS = 1 << 20
ROW_COUNT = 450


def random_case(dice: random.Random) -> str | None:
    """A product or a convolution, or nothing if the sizes that were drawn are not small."""
    m, k, n, batch = (dice.choice(SIZES) for _ in range(4))
    kind = dice.choice(["dot", "batch_dot", "FullyConnected", "Convolution"])
    if kind == "Convolution":
        images, window = dice.choice([1, 2, 4]), dice.choice([1, 3])
        tensors = [(images, k, m, m), (n, k, window, window), (images, n, m, m)]
        flops = 2 * images * m * m * k * n * window * window
        text = f"data={images}x{k}x{m}x{m},kernel={window}x{window},pad={window // 2}x{window // 2}"
        text += f",num_filter={n},memory_format=channels_last"
    else:
        batch = batch if kind == "batch_dot" else 1
        tensors = [(batch, m, k, 1), (batch, k, n, 1), (batch, m, n, 1)]
        flops = 2 * batch * m * k * n
        text = {
            "dot": f"lhs={m}x{k},rhs={k}x{n}",
            "batch_dot": f"lhs={batch}x{m}x{k},rhs={batch}x{k}x{n}",
            "FullyConnected": f"data={m}x{k},num_hidden={n}",
        }[kind]
    is_small = flops <= MOST_FLOPS and max(map(math.prod, tensors)) <= MOST_ELEMENTS
    return f"{kind}:{text}" if is_small else None


def random_rows(bench: Bench, count: int) -> list[str]:
    """The options that choose them."""
    dice = random.Random(count)
    cases: dict[str, None] = {}
    while len(cases) < count:
        if case := random_case(dice):
            cases[case] = None
    suite = bench.folder / f"random-{count}.yaml"
    suite.write_text("".join(f"- {case}\n" for case in cases))
    return ["--suite", str(suite), "--pass", "forward", "--threshold", "15%"]


def released(bench: Bench) -> Bench:
    """The same bench with the last release of opdiff, which is built the first time."""
    clone = bench.folder / "revisions/earlier"
    if not clone.exists():
        output_of(["git", "clone", "--quiet", "--no-checkout", ROOT, clone])
    output_of(["git", "-C", clone, "checkout", "--quiet", RELEASED])
    output_of(["cmake", "-S", clone, "--preset", "default"])
    output_of(["cmake", "--build", clone / "build", "--target", "opdiff"])
    earlier = replace(bench, opdiff=clone / "build/bin/opdiff")
    install_both(earlier)
    return earlier


def in_turn(index: int, **runs: Callable[[], Json]) -> Json:
    return {name: runs[name]() for name in sorted(runs, reverse=index % 2 == 1)}


def install_both(bench: Bench) -> None:
    """Otherwise the first report's time would include installing and compiling."""
    bench.compare(["--case", "relu:data=1", "--budget", "1ms"], "onednn@3.12.1", RELEASE)


def hundreds_of_rows(bench: Bench, index: int) -> Json:
    earlier, options = released(bench), random_rows(bench, ROW_COUNT)
    install_both(bench)
    return in_turn(
        index,
        now=lambda: bench.compare(options, "onednn@3.12.1", RELEASE),
        released=lambda: earlier.compare(options, "onednn@3.12.1", RELEASE),
    )


def own_bytes(pid: int) -> int:
    """The process's peak of private memory, and the tensors that it holds for its workers."""
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    descriptors = Path(f"/proc/{pid}/fd").iterdir()
    files = [each.stat() for each in descriptors if "memfd:" in os.readlink(each)]
    tensor_bytes = sum({file.st_ino: 512 * file.st_blocks for file in files}.values())
    return 1024 * int(status["VmHWM"].split()[0]) + tensor_bytes


def thousands_of_rows(bench: Bench, _index: int) -> Json:
    readings = [0]

    def watch(process: "subprocess.Popen[str]") -> None:
        pause = threading.Event()
        while process.returncode is None:
            try:
                readings.append(own_bytes(process.pid))
            except (OSError, KeyError):  # a descriptor has closed, or the process has ended
                continue
            finally:
                pause.wait(0.5)

    install_both(bench)
    builds = ("onednn@3.12.1", RELEASE)
    few = bench.compare(random_rows(bench, ROW_COUNT), *builds)
    many = bench.compare(random_rows(bench, 10 * ROW_COUNT), *builds, watch=watch)
    return {"few": few, "many": many, "peak_bytes": max(readings)}


def five_percent_beside_released(bench: Bench, index: int) -> Json:
    earlier, options = released(bench), [*QUICK_FORWARD, "--inject", "5%"]
    return in_turn(
        index, now=lambda: bench.compare(options), released=lambda: earlier.compare(options)
    )


def two_jobs(bench: Bench, index: int) -> Json:
    options = ["--suite", "quick", "--threads", "1"]
    return in_turn(
        index,
        one=lambda: bench.compare(options),
        two=lambda: bench.compare([*options, "--jobs", "2"]),
    )
