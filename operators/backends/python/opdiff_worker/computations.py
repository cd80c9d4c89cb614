"""Each registry operator as a framework's functions. Reshaping happens here, and is not timed."""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .framework import Framework, Function, Pool, Tensor
from .messages import UnsupportedError
from .protocol import Array, Call, in_type_of, lowest_of, parse_shape
from .windows import window_axes


@dataclass(frozen=True)
class Computation:
    name: str
    arguments: list[Array]
    # Gives the output, or a list of them.
    function: Function
    zero_gradients: tuple[int, ...] = ()
    # Of the gradient that the framework gives in its own order of a weight's axes.
    arranged_gradient: int | None = None
    restore: Callable[[Array], Array] | None = None
    stretches_gradient: bool = False
    # Whether the framework wants axis 1 moved to the end, in the data and in what is like it.
    moves_channels: bool = False


def moves_channels(framework: Framework, call: Call) -> bool:
    chosen = call.params["memory_format"]
    is_last = chosen == "channels_last" or (chosen == "library" and framework.prefers_channels_last)
    return is_last and not framework.has_strides


def in_sequence(
    data: Array, steps: list[tuple[str, Function]], is_last: bool = False
) -> Computation:
    functions = [function for _, function in steps]

    def each_in_turn(tensor: Tensor) -> Tensor:
        for function in functions:
            tensor = function(tensor)
        return tensor

    return Computation(
        " + ".join(name for name, _ in steps),
        [data],
        each_in_turn if len(steps) > 1 else functions[0],
        moves_channels=is_last,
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


def matmul(framework: Framework, call: Call) -> Computation:
    lhs, rhs = call.inputs[:2]
    if not framework.multiplies_vectors:
        lhs, rhs = np.atleast_2d(lhs), rhs.reshape(-1, 1) if rhs.ndim == 1 else rhs
    if min(lhs.ndim, rhs.ndim) > 2:
        # The same broadcast, spelled out: Paddle's backward pass fails on batches of unequal rank.
        lhs, rhs = lhs[(None,) * (rhs.ndim - lhs.ndim)], rhs[(None,) * (lhs.ndim - rhs.ndim)]
    return Computation("matmul", [lhs, rhs], framework.matmul(False, False))


def convolution(framework: Framework, call: Call) -> Computation:
    data, weight, *bias = call.inputs[: 2 if call.flag("no_bias") else 3]
    stride, pad, dilate = (
        parse_shape(call.params[name]) if name in call.params else (fallback,) * (data.ndim - 2)
        for name, fallback in (("stride", 1), ("pad", 0), ("dilate", 1))
    )
    is_last = moves_channels(framework, call)
    function = framework.convolution(stride, pad, dilate, int(call.params["num_group"]), is_last)
    arguments = [data, framework.arrange_weight(weight), *bias]
    return Computation(
        "convolution", arguments, function, arranged_gradient=1, moves_channels=is_last
    )


def fully_connected(framework: Framework, call: Call) -> Computation:
    data, weight = call.inputs[:2]
    rows = data.reshape(-1, weight.shape[1])
    if call.flag("no_bias"):
        return Computation("matmul", [rows, weight], framework.matmul(False, True))
    return Computation("linear", [rows, weight, call.inputs[2]], framework.linear())


def broadcast_mul(_framework: Framework, call: Call) -> Computation:
    return Computation("multiply", call.inputs[:2], operator.mul)


def elementwise(framework: Framework, call: Call) -> Computation:
    return Computation(call.op, call.inputs[:1], framework.elementwise(call.op))


def elemwise_add(_framework: Framework, call: Call) -> Computation:
    return Computation("add", call.inputs[:2], operator.add)


def add_n(framework: Framework, call: Call) -> Computation:
    return Computation("add_n", call.inputs[: int(call.params["num_args"])], framework.add_n())


def sgd_update(framework: Framework, call: Call) -> Computation:
    names = ("lr", "wd", "rescale_grad", "clip_gradient")
    rate, decay, rescale, limit = (float(call.params[name]) for name in names)
    clip = framework.clip(limit)

    def update(weight: Tensor, grad: Tensor) -> Tensor:
        step = grad * (rate * rescale) if limit < 0 else clip(grad * rescale) * rate
        return (weight * (1 - rate * decay) if decay else weight) - step

    return Computation("multiply + subtract", call.inputs[:2], update)


def summation(framework: Framework, call: Call) -> Computation:
    data = call.inputs[0]
    axes = parse_shape(call.params["axis"]) if "axis" in call.params else tuple(range(data.ndim))
    function = framework.sum(axes, call.flag("keepdims"))
    return Computation("sum", [data], function, stretches_gradient=True)


def cross_entropy(framework: Framework, call: Call) -> Computation:
    function = framework.cross_entropy(call.inputs[1].astype(np.int64))
    return Computation("cross_entropy", call.inputs[:1], function)


def softmax(framework: Framework, call: Call) -> Computation:
    function = framework.softmax if call.op == "softmax" else framework.log_softmax
    steps = [(call.op, function(int(call.params["axis"])))]
    if (factor := 1 / float(call.params["temperature"])) != 1:
        steps.insert(0, ("multiply", lambda tensor: tensor * factor))
    return in_sequence(call.inputs[0], steps)


def batch_norm(framework: Framework, call: Call) -> Computation:
    data, gamma, *others = call.inputs[:5]
    axis = int(call.params["axis"]) % data.ndim
    is_last = axis == 1 and data.ndim > 2 and moves_channels(framework, call)
    if (axis, data.ndim) != (1, 4):
        data = data.reshape(math.prod(data.shape[:axis]), data.shape[axis], -1, 1)
    eps = float(call.params["eps"])
    is_training = not call.flag("use_global_stats")
    if is_training and data.size == gamma.size and not framework.normalises_one_element:
        raise UnsupportedError("this framework skips BatchNorm where a channel has one element")
    normalise = framework.batch_norm(is_training, float(call.params["momentum"]), eps, is_last)
    fix_gamma = call.flag("fix_gamma")
    arguments = [data, np.ones_like(gamma) if fix_gamma else gamma, *others]
    if call.is_backward or not call.flag("output_mean_var"):
        return Computation(
            "batch_norm", arguments, normalise, (1,) if fix_gamma else (), moves_channels=is_last
        )

    channel_mean = framework.mean((0, 1, 2) if is_last else (0, 2, 3))

    def with_statistics(
        x: Tensor, scale: Tensor, shift: Tensor, mean: Tensor, variance: Tensor
    ) -> list[Tensor]:
        output = normalise(x, scale, shift, mean, variance)
        if is_training:
            mean = channel_mean(x)
            variance = channel_mean((x - mean) ** 2)
        return [output, mean, (variance + eps) ** -0.5]

    return Computation("batch_norm + mean", arguments, with_statistics, moves_channels=is_last)


def window_steps(framework: Framework, call: Call, kind: str) -> list[tuple[str, Function]]:
    """For max, avg or sum. A padding that the framework's pooling lacks is a step of its own."""
    data, axes, counts_padding = call.inputs[0], window_axes(call), call.flag("count_include_pad")
    is_last = moves_channels(framework, call)
    kernel, stride, pad = zip(*((axis.kernel, axis.stride, axis.pad) for axis in axes), strict=True)
    is_max = kind == "max"
    name = "max_pool" if is_max else "avg_pool"
    is_native = all(axis.has_usual_padding for axis in axes) and (
        framework.pads_windows or not any(pad)
    )
    if is_native:
        pool = Pool(is_max, kernel, stride, pad, counts_padding or kind == "sum", is_last)
        steps = [(name, framework.pool(pool))]
    else:
        widths = [(0, 0), *((axis.pad, axis.reach) for axis in axes)]
        widths.insert(len(widths) if is_last else 1, (0, 0))
        steps = [
            ("pad", framework.pad(widths, lowest_of(data) if is_max else 0)),
            (name, framework.pool(Pool(is_max, kernel, stride, (0,) * len(axes), True, is_last))),
        ]
    size = math.prod(kernel)
    if kind == "sum":
        steps.append(("multiply", lambda tensor: tensor * float(size)))
    elif kind == "avg" and not is_native:
        divisors = functools.reduce(
            np.multiply.outer, [axis.divisors(counts_padding) for axis in axes]
        )
        if np.any(divisors != size):
            ratios = size / divisors.astype(np.float64)
            factors = framework.wrap(in_type_of(data, ratios[..., None] if is_last else ratios))
            steps.append(("multiply", lambda tensor: tensor * factors))
    return steps


def pooling(framework: Framework, call: Call) -> Computation:
    kind = call.params["pool_type"]
    steps = window_steps(framework, call, "sum" if kind == "lp" else kind)
    if (power := float(call.params.get("p_value", 1))) != 1:
        steps = [
            ("pow", lambda tensor: tensor**power),
            *steps,
            ("pow", lambda tensor: tensor ** (1 / power)),
        ]
    return in_sequence(call.inputs[0], steps, moves_channels(framework, call))


COMPUTATIONS: dict[str, Callable[[Framework, Call], Computation]] = {
    "BatchNorm": batch_norm,
    "Pooling": pooling,
    "FullyConnected": fully_connected,
    "dot": dot,
    "batch_dot": batch_dot,
    "broadcast_mul": broadcast_mul,
    "log_softmax": softmax,
    "softmax": softmax,
    "softmax_cross_entropy": cross_entropy,
    "Convolution": convolution,
    "matmul": matmul,
    "relu": elementwise,
    "sin": elementwise,
    "elemwise_add": elemwise_add,
    "add_n": add_n,
    "sum": summation,
    "sgd_update": sgd_update,
}
