"""Each experiment makes one raw record for each index. tables.py adds them up."""

import json
import multiprocessing
import os
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import frameworks
import hunts
import many_rows
import model_costs
from bench import QUICK_FORWARD, RELEASE, Bench, Json, worker_start_s
from peers import PEERS, google_benchmark_run

# For nine rows. opdiff's accuracy check comes on top, and so does the peers' starting of processes.
EQUAL_BUDGET = "4.5s"
PEER_ROW_S = 0.45
SLOWDOWN_CYCLE = [0, 0.05, 0.02, 0, 0.10, 0.05, 0, 0.04, 0.15, 0]
EXTRA_ROWS_CASE = "FullyConnected:data=32x3x256x256,num_hidden=64,flatten=false"
# They are an odd number, so that each meets both orders of the two tools.
INFERENCE_CASES = [
    "LayerNorm:data=256x768",
    "RMSNorm:data=256x768",
    "GroupNorm:data=4x64x28x28,num_groups=8",
    "Activation:data=256x768,act_type=gelu_erf",
    "Attention:query=1x8x128x64,mode=inference",
    "Deconvolution:data=2x32x14x14,kernel=4x4,stride=2x2,num_filter=32,memory_format=channels_last",
    "reorder:data=4x64x28x28,output_layout=acdb",
    "matmul:lhs=128x512,rhs=512x512,data_type=u8,post_ops=relu,memory_format=library",
    "matmul:lhs=16x512,rhs=512x512,weight_type=u4,weight_scale=group128,memory_format=library",
]
FAULTS = ["steady", "occasional", "two-mode", "sleeping", "drifting", "costly"]
FAULTS += ["late-crash", "late-wrong"]


def unchanged(bench: Bench, index: int) -> Json:
    """Every third report has the library's copy on one side, base and new in turn."""
    builds = [RELEASE, RELEASE]
    if index % 3 == 2:
        builds[index % 2] = bench.library_copy
    return bench.compare(QUICK_FORWARD, builds[0], builds[1]) | {"uses_copy": index % 3 == 2}


def unchanged_gate(bench: Bench, _index: int) -> Json:
    return bench.compare(["--suite", "quick"], verb="gate")


def faulty_gate(bench: Bench, index: int) -> Json:
    """One row of three has the fault."""
    worker = f"worker:{bench.program('faulty-worker')}"
    options = ["--pass", "forward", "--budget", "5s", "--new-env", f"FAULT={FAULTS[index]}"]
    options += [f"--env={name}={value}" for name, value in bench.pinning.items()]
    for case in ("dot:lhs=256x256,rhs=256x256", "relu:data=99999", "softmax:data=64x999"):
        options += ["--case", case]
    return bench.compare(options, worker, worker, "gate") | {"fault": FAULTS[index]}


def five_percent(bench: Bench, _index: int) -> Json:
    return bench.compare([*QUICK_FORWARD, "--inject", "5%"])


def two_percent(bench: Bench, _index: int) -> Json:
    return bench.compare([*QUICK_FORWARD, "--inject", "2%", "--threshold", "1%"])


def one_percent(bench: Bench, _index: int) -> Json:
    return bench.compare([*QUICK_FORWARD, "--inject", "1%", "--threshold", "0.5%", "--budget=27s"])


def side_by_side(bench: Bench, index: int) -> Json:
    """Every tool in turn on one slowdown, so that all meet the same moods of the machine."""
    slowdown = SLOWDOWN_CYCLE[index % len(SLOWDOWN_CYCLE)]
    injection = ["--inject", f"{slowdown:.0%}"] if slowdown else []
    record: Json = {
        "slowdown": slowdown,
        "opdiff": bench.compare([*QUICK_FORWARD, "--budget", EQUAL_BUDGET, *injection]),
    }
    for peer in PEERS:
        start_s = time.monotonic()
        findings = peer.measure(bench, slowdown, PEER_ROW_S)
        record[peer.name] = {"findings": findings, "wall_s": time.monotonic() - start_s}
    return record


def extra_rows(bench: Bench, _index: int) -> Json:
    worker = f"worker:{bench.program('extra-rows-worker')}"
    options = ["--case", EXTRA_ROWS_CASE, "--pass", "forward", "--new-env", "EXTRA_ROWS_PERCENT=5"]
    options += [f"--env={name}={value}" for name, value in bench.pinning.items()]
    return bench.compare(options, worker, worker)


def burn_in_bursts(seed: int) -> None:
    """Copies 32 MB over and over for 10 to 300 ms, then rests for up to a second."""
    dice = random.Random(seed)
    block = bytes(32_000_000)
    while True:
        end_s = time.monotonic() + dice.uniform(0.01, 0.3)
        while time.monotonic() < end_s:
            bytearray(block)
        time.sleep(dice.uniform(0.01, 1))


@contextmanager
def bursty_load(seed: int) -> Iterator[None]:
    burners = [
        multiprocessing.Process(target=burn_in_bursts, args=(1000 * seed + cpu,), daemon=True)
        for cpu in os.sched_getaffinity(0)
    ]
    for burner in burners:
        burner.start()
    try:
        yield
    finally:
        for burner in burners:
            burner.kill()
            burner.join()


def under_load(bench: Bench, index: int) -> Json:
    with bursty_load(index):
        return bench.compare([*QUICK_FORWARD, "--budget", "9s"])


def time_per_call(bench: Bench, index: int) -> Json:
    return beside_google_benchmark(bench, bench.cases[index % len(bench.cases)], index)


def time_per_inference_call(bench: Bench, index: int) -> Json:
    return beside_google_benchmark(bench, INFERENCE_CASES[index % len(INFERENCE_CASES)], index)


def beside_google_benchmark(bench: Bench, case: str, index: int) -> Json:
    """One short run of each tool on one case, back to back, in alternating order."""

    def ours() -> float:
        report = bench.compare(["--case", case, "--pass", "forward", "--budget", "200ms"])
        return float(report["rows"][0]["base_ns"])

    def theirs() -> float:
        entries = json.loads(google_benchmark_run(bench, [case], 0, 3, 0.02))["benchmarks"]
        return next(
            float(each["real_time"]) for each in entries if each.get("aggregate_name") == "median"
        )

    order = [ours, theirs] if index % 2 == 0 else [theirs, ours]
    return {"case": case} | {measure.__name__: measure() for measure in order}


def default_suite(bench: Bench, _index: int) -> Json:
    return bench.compare(["--suite", "default"])


def worker_start(bench: Bench, _index: int) -> Json:
    return {"start_ms": 1000 * worker_start_s([str(bench.worker)], bench.pinning)}


@dataclass(frozen=True)
class Experiment:
    record: Callable[[Bench, int], Json]
    count: int


EXPERIMENTS = {
    experiment.record.__name__: experiment
    for experiment in [
        Experiment(worker_start, 100),
        Experiment(time_per_call, 270),
        Experiment(time_per_inference_call, 20 * len(INFERENCE_CASES)),
        Experiment(five_percent, 40),
        Experiment(two_percent, 12),
        Experiment(one_percent, 3),
        Experiment(many_rows.five_percent_beside_released, 10),
        Experiment(many_rows.hundreds_of_rows, 2),
        Experiment(many_rows.thousands_of_rows, 1),
        Experiment(many_rows.two_jobs, 8),
        Experiment(frameworks.torch_unchanged, 2),
        Experiment(frameworks.torch_five_percent, 2),
        Experiment(frameworks.torch_one_row, 2),
        Experiment(frameworks.others_unchanged, len(frameworks.OTHERS)),
        Experiment(frameworks.torch_false_alarms, 30),
        Experiment(model_costs.minilm_unchanged, 1),
        Experiment(model_costs.models_unchanged, len(model_costs.OTHER_MODELS)),
        Experiment(model_costs.minilm_beside_plain_loop, 8),
        Experiment(hunts.hunt_planted, len(hunts.PLANTS)),
        Experiment(hunts.hunt_unchanged, 20),
        Experiment(hunts.hunt_beside_blind, 2),
        Experiment(hunts.hunt_torch, 1),
        Experiment(hunts.hunt_torch_unchanged, 5),
        Experiment(hunts.explain_planted, 2 * len(hunts.EXPLAINED)),
        Experiment(extra_rows, 10),
        Experiment(faulty_gate, len(FAULTS)),
        Experiment(unchanged_gate, 20),
        Experiment(default_suite, 1),
        Experiment(side_by_side, 30),
        Experiment(under_load, 50),
        Experiment(unchanged, 300),
    ]
}
