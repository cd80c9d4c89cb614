"""Each registry operator as a framework's functions. Reshaping happens here, and is not timed."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from framework import Framework, Function, Tensor
from protocol import Array, Call, UnsupportedError
from windows import WindowAxis, window_axes


@dataclass(frozen=True)
class Computation:
    name: str
    arguments: list[Array]
    # Gives the output, or a list of them.
    function: Function
    zero_gradients: tuple[int, ...] = ()


def in_sequence(data: Array, steps: list[tuple[str, Function]]) -> Computation:
    functions = [function for _, function in steps]

    def each_in_turn(tensor: Tensor) -> Tensor:
        for function in functions:
            tensor = function(tensor)
        return tensor

    return Computation(
        " + ".join(name for name, _ in steps),
        [data],
        each_in_turn if len(steps) > 1 else functions[0],
    )


def dot(framework: Framework, call: Call) -> Computation:
    lhs, rhs = call.inputs[:2]
    transpose_a, transpose_b = call.flag("transpose_a"), call.flag("transpose_b")
    k = lhs.shape[0 if transpose_a else -1]
    matrices: list[Array] = [
        lhs.reshape((k, -1) if transpose_a else (-1, k)),
        rhs.reshape((-1, k) if transpose_b else (k, -1)),
    ]
    return Computation("matmul", matrices, framework.matmul(transpose_a, transpose_b))


def batch_dot(framework: Framework, call: Call) -> Computation:
    batches = [each.reshape(-1, *each.shape[-2:]) for each in call.inputs[:2]]
    return Computation(
        "matmul", batches, framework.matmul(call.flag("transpose_a"), call.flag("transpose_b"))
    )


def fully_connected(framework: Framework, call: Call) -> Computation:
    data, weight = call.inputs[:2]
    rows = data.reshape(-1, weight.shape[1])
    if call.flag("no_bias"):
        return Computation("matmul", [rows, weight], framework.matmul(False, True))
    return Computation("linear", [rows, weight, call.inputs[2]], framework.linear())


def broadcast_mul(_framework: Framework, call: Call) -> Computation:
    return Computation("multiply", call.inputs[:2], operator.mul)


def log_softmax(framework: Framework, call: Call) -> Computation:
    steps = [("log_softmax", framework.log_softmax(int(call.params["axis"])))]
    if (factor := 1 / float(call.params["temperature"])) != 1:
        steps.insert(0, ("multiply", lambda tensor: tensor * factor))
    return in_sequence(call.inputs[0], steps)


def batch_norm(framework: Framework, call: Call) -> Computation:
    data, gamma, *others = call.inputs[:5]
    axis = int(call.params["axis"]) % data.ndim
    if (axis, data.ndim) != (1, 4):
        data = data.reshape(math.prod(data.shape[:axis]), data.shape[axis], -1, 1)
    eps = float(call.params["eps"])
    is_training = not call.flag("use_global_stats")
    if is_training and data.size == gamma.size and not framework.normalises_one_element:
        raise UnsupportedError("this framework skips BatchNorm where a channel has one element")
    normalise = framework.batch_norm(is_training, float(call.params["momentum"]), eps)
    fix_gamma = call.flag("fix_gamma")
    arguments = [data, np.ones_like(gamma) if fix_gamma else gamma, *others]
    if call.is_backward or not call.flag("output_mean_var"):
        return Computation("batch_norm", arguments, normalise, (1,) if fix_gamma else ())

    channel_mean = framework.mean((0, 2, 3))

    def with_statistics(
        x: Tensor, scale: Tensor, shift: Tensor, mean: Tensor, variance: Tensor
    ) -> list[Tensor]:
        output = normalise(x, scale, shift, mean, variance)
        if is_training:
            mean = channel_mean(x)
            variance = channel_mean((x - mean) ** 2)
        return [output, mean, (variance + eps) ** -0.5]

    return Computation("batch_norm + mean", arguments, with_statistics)


def window_steps(
    framework: Framework, axes: list[WindowAxis], kind: str, counts_padding: bool
) -> list[tuple[str, Function]]:
    """For max, avg or sum. A padding that the framework's pooling lacks is a step of its own."""
    kernel, stride, pad = zip(*((axis.kernel, axis.stride, axis.pad) for axis in axes), strict=True)
    is_max = kind == "max"
    name = "max_pool" if is_max else "avg_pool"
    is_native = all(axis.has_usual_padding for axis in axes) and (
        framework.pads_windows or not any(pad)
    )
    if is_native:
        steps = [
            (name, framework.pool(is_max, kernel, stride, pad, counts_padding or kind == "sum"))
        ]
    else:
        widths = [(0, 0), (0, 0), *((axis.pad, axis.reach) for axis in axes)]
        steps = [
            ("pad", framework.pad(widths, float(np.finfo(np.float32).min) if is_max else 0)),
            (name, framework.pool(is_max, kernel, stride, (0,) * len(axes), True)),
        ]
    size = math.prod(kernel)
    if kind == "sum":
        steps.append(("multiply", lambda tensor: tensor * float(size)))
    elif kind == "avg" and not is_native:
        divisors = functools.reduce(
            np.multiply.outer, [axis.divisors(counts_padding) for axis in axes]
        )
        if np.any(divisors != size):
            factors = framework.wrap(np.asarray(size / divisors, np.float32))
            steps.append(("multiply", lambda tensor: tensor * factors))
    return steps


def pooling(framework: Framework, call: Call) -> Computation:
    kind = call.params["pool_type"]
    steps = window_steps(
        framework,
        window_axes(call),
        "sum" if kind == "lp" else kind,
        call.flag("count_include_pad"),
    )
    if (power := float(call.params.get("p_value", 1))) != 1:
        steps = [
            ("pow", lambda tensor: tensor**power),
            *steps,
            ("pow", lambda tensor: tensor ** (1 / power)),
        ]
    return in_sequence(call.inputs[0], steps)


COMPUTATIONS: dict[str, Callable[[Framework, Call], Computation]] = {
    "BatchNorm": batch_norm,
    "Pooling": pooling,
    "FullyConnected": fully_connected,
    "dot": dot,
    "batch_dot": batch_dot,
    "broadcast_mul": broadcast_mul,
    "log_softmax": log_softmax,
}
