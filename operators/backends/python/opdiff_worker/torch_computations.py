"""The registry's operators that only PyTorch's worker has, as PyTorch's own functions."""

import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional

from .computations import Computation, convolution
from .framework import Framework, Function, Tensor
from .messages import UnsupportedError
from .protocol import Array, Call, Shape, parse_shape

ATTRIBUTES = (
    "Convolution.pad_after",
    "Deconvolution.pad_after",
    *(f"reorder.{tensor}_{kind}" for tensor in ("data", "output") for kind in ("type", "layout")),
)
# These are the functions with their usual constants.
ACTIVATIONS: dict[str, Function] = {
    "gelu_erf": functional.gelu,
    "gelu_tanh": functools.partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
    "elu": functional.elu,
    "soft_relu": functional.softplus,
    "mish": functional.mish,
    "hardsigmoid": functional.hardsigmoid,
    "hardswish": functional.hardswish,
    "clip": functional.relu6,
    "clip_v2": functional.relu6,
    "linear": torch.clone,
    "pow": torch.square,
}


def activation_with_constants(name: str, alpha: float | None, beta: float | None) -> Function:
    def hardsigmoid(x: Tensor) -> Tensor:
        return functional.hardtanh(
            x * (1 / 6 if alpha is None else alpha) + (0.5 if beta is None else beta), 0, 1
        )

    factor = 1 if alpha is None else alpha
    functions: dict[str, Function] = {
        "relu": lambda x: functional.leaky_relu(x, factor),
        "elu": lambda x: functional.elu(x, factor),
        "silu": lambda x: x * torch.sigmoid(x * factor),
        "soft_relu": lambda x: functional.softplus(x, factor),
        "hardsigmoid": hardsigmoid,
        "hardswish": lambda x: x * hardsigmoid(x),
        "linear": lambda x: x * factor + (beta or 0),
        "pow": lambda x: x ** (2 if beta is None else beta) * factor,
    }
    return functions.get(name, lambda x: torch.clamp(x, alpha or 0, 6 if beta is None else beta))


def activation(_framework: Framework, call: Call) -> Computation:
    name = call.params["act_type"]
    alpha, beta = (
        float(call.params[each]) if each in call.params else None for each in ("alpha", "beta")
    )
    if alpha is None and beta is None:
        return Computation(name, call.inputs[:1], ACTIVATIONS.get(name) or getattr(torch, name))
    return Computation(name, call.inputs[:1], activation_with_constants(name, alpha, beta))


def normalisation(_framework: Framework, call: Call) -> Computation:
    affine, eps, data = call.params["affine"], float(call.params["eps"]), call.inputs[0]
    if affine == "shift" or (affine, call.op) == ("both", "RMSNorm"):
        raise UnsupportedError(f"PyTorch has no {call.op} with affine={affine}")
    if call.op == "RMSNorm" and not hasattr(torch, "rms_norm"):
        raise UnsupportedError("before 2.4, PyTorch has no RMSNorm")
    # functional.group_norm calls this, after refusing groups of one element.
    name = {"LayerNorm": "layer_norm", "RMSNorm": "rms_norm", "GroupNorm": "group_norm"}[call.op]
    function = getattr(torch, name)
    spans = int(call.params["num_groups"]) if call.op == "GroupNorm" else data.shape[-1:]
    arguments = call.inputs[: {"both": 3, "scale": 2, "none": 1}[affine]]
    return Computation(name, arguments, lambda x, *vectors: function(x, spans, *vectors, eps=eps))


def attention(_framework: Framework, call: Call) -> Computation:
    mask = call.params["mask"]
    options = {"is_causal": mask == "causal"}
    if "num_key_heads" in call.params:
        if torch.__version__ < "2.5":
            raise UnsupportedError("before 2.5, PyTorch has no grouped heads")
        options["enable_gqa"] = True
    return Computation(
        "scaled_dot_product_attention",
        call.inputs[: 4 if mask in ("keys", "full") else 3],
        functools.partial(functional.scaled_dot_product_attention, **options),
    )


def extents_of(call: Call, name: str, fallback: int) -> Shape:
    return (
        parse_shape(call.params[name])
        if name in call.params
        else (fallback,) * (call.inputs[0].ndim - 2)
    )


def widths_of(before: Shape, after: Shape) -> list[int]:
    return [width for pair in zip(before[::-1], after[::-1], strict=True) for width in pair]


def padded_convolution(framework: Framework, call: Call) -> Computation:
    """PyTorch pads both ends alike, so any other padding is a step of its own."""
    if "pad_after" not in call.params:
        return convolution(framework, call)
    widths = widths_of(extents_of(call, "pad", 0), extents_of(call, "pad_after", 0))
    params = {name: value for name, value in call.params.items() if name != "pad"}
    plain = convolution(framework, replace(call, params=params))
    return replace(
        plain,
        name="pad + convolution",
        function=lambda x, *others: plain.function(functional.pad(x, widths), *others),
    )


def deconvolution(_framework: Framework, call: Call) -> Computation:
    data, weight, *bias = call.inputs[: 2 if call.flag("no_bias") else 3]
    groups, stride, pad = (
        int(call.params["num_group"]),
        extents_of(call, "stride", 1),
        extents_of(call, "pad", 0),
    )
    after, adj = (
        extents_of(call, "pad_after", 0) if "pad_after" in call.params else pad,
        extents_of(call, "adj", 0),
    )
    extra = [start - end + more for start, end, more in zip(pad, after, adj, strict=True)]
    function = functools.partial(
        getattr(functional, f"conv_transpose{len(pad)}d"),
        stride=stride,
        dilation=extents_of(call, "dilate", 1),
        groups=groups,
    )

    def swapped(array: Array) -> Array:
        """PyTorch keeps the channels of the data first."""
        grouped = array.reshape(groups, -1, *array.shape[1:]).swapaxes(1, 2)
        return np.ascontiguousarray(grouped).reshape(-1, *grouped.shape[2:])

    computation = Computation(
        "conv_transpose",
        [data, swapped(weight), *bias],
        functools.partial(function, padding=pad, output_padding=extra),
        arranged_gradient=1,
        restore=swapped,
    )
    if all(0 <= more < step for more, step in zip(extra, stride, strict=True)):
        return computation
    widths = [-width for width in widths_of(pad, after)]
    return replace(
        computation,
        name="conv_transpose + pad",
        function=lambda *tensors: functional.pad(function(*tensors, output_padding=adj), widths),
    )


def reorder(framework: Framework, call: Call) -> Computation:
    data, output = call.inputs[0], call.outputs[0]

    def in_layout(name: str, array: Array) -> Array:
        tag = call.params.get(name, "abcdefgh"[: data.ndim])
        if not tag.isalpha():
            raise UnsupportedError(f"PyTorch has no layout {tag}")
        order = [ord(letter) - ord("a") for letter in tag]
        return np.array(array.transpose(order), order="C").transpose(np.argsort(order))

    target = framework.wrap(in_layout("output_layout", output))
    source = in_layout("data_layout", data)
    if target.is_floating_point() or output.dtype == data.dtype:
        return Computation("copy_", [source], target.copy_)
    # A conversion alone would cut off and wrap around.
    limits = torch.iinfo(target.dtype)
    return Computation(
        "round + clamp + copy_",
        [source],
        lambda x: target.copy_(x.float().round().clamp(limits.min, limits.max)),
    )


TORCH_COMPUTATIONS: dict[str, Callable[[Framework, Call], Computation]] = {
    "Activation": activation,
    "Attention": attention,
    "Convolution": padded_convolution,
    "Deconvolution": deconvolution,
    "GroupNorm": normalisation,
    "LayerNorm": normalisation,
    "RMSNorm": normalisation,
    "reorder": reorder,
}
