"""With MXNet's profiler and its default engine, as opperf does, but into the same outputs."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from workloads import SHAPES, timeit_ns, values

sys.path.insert(0, str(Path(sys.argv[2]).parents[1]))
# MXNet 1.x is older than NumPy's removal of this name.
vars(np)["bool"] = bool

import mxnet as mx

OPTIONS: dict[str, dict[str, Any]] = {
    "BatchNorm": {"moving_mean": mx.nd.zeros(3), "moving_var": mx.nd.ones(3), "fix_gamma": False},
    "Pooling": {"kernel": (3, 3), "stride": (2, 2)},
    "FullyConnected": {"num_hidden": 64},
}


def profiled_ns(name: str, call: Callable[[], Any]) -> float:
    """The median of the profiler's readings, one for each call."""
    readings_ns = []

    def read_one() -> None:
        mx.profiler.set_state("run")
        call()
        mx.nd.waitall()
        mx.profiler.set_state("stop")
        # The average is the last column. The total counts each call twice.
        line = re.search(rf"^{name} .* ([\d.]+) *$", mx.profiler.dumps(reset=True), re.MULTILINE)
        if line is None:
            raise SystemExit(f"the profiler did not see {name}")
        readings_ns.append(1e6 * float(line[1]))

    timeit_ns(read_one)
    return float(np.median(readings_ns))


def timer_of(op: str, is_backward: bool) -> Callable[[], float]:
    function = getattr(mx.nd, op)
    inputs = [mx.nd.array(values(shape)) for shape in SHAPES[op]]
    for each in inputs if is_backward else []:
        each.attach_grad()
    with mx.autograd.record() if is_backward else mx.autograd.train_mode():
        output = function(*inputs, **OPTIONS.get(op, {}))

    def forward() -> None:
        with mx.autograd.train_mode():
            function(*inputs, **OPTIONS.get(op, {}), out=output)

    if not is_backward:
        return lambda: profiled_ns(op, forward)
    incoming = mx.nd.array(values(output.shape))
    return lambda: profiled_ns(
        f"_backward_{op}", lambda: output.backward(incoming, retain_graph=True)
    )


# The profiler deletes whatever has this name, so it must be a file of our own.
trace = Path(sys.argv[3]) / "mxnet-trace.json"
mx.profiler.set_config(profile_imperative=True, aggregate_stats=True, filename=str(trace))
