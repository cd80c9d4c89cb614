"""The adapter that gives the worker each operator as PyTorch's own functions."""

import contextlib
import functools
from typing import Any

import torch
from torch.nn import functional

from .clock import pin_helper_threads
from .framework import Framework, Function, Pool, Tensor
from .protocol import BF16, Array, Shape
from .torch_computations import ATTRIBUTES, TORCH_COMPUTATIONS
from .torch_gpu import current_gpu, placed

# The first backward pass imports this, which takes a quarter as long as torch itself.
with contextlib.suppress(ImportError):
    import torch.fx.experimental.symbolic_shapes


def pin_openmp_threads() -> None:
    torch.ones(1 << 18).exp()  # starts them
    pin_helper_threads()


class Adapter(Framework):
    has_strides = True
    attributes = ATTRIBUTES

    def own_computation(self, op: str) -> Function | None:
        return TORCH_COMPUTATIONS.get(op)

    def __init__(self, gpu: int | None) -> None:
        super().__init__(gpu)
        self.version = str(torch.__version__)
        self.library = torch._C.__file__
        self.threads = torch.get_num_threads()
        self.details = {"commit": str(torch.version.git_version)}
        if device := current_gpu():
            self.details |= device.details
        else:
            pin_openmp_threads()

    def wrap(self, array: Array, needs_gradient: bool = False) -> Tensor:
        is_bf16 = array.dtype == BF16
        tensor = (
            torch.from_numpy(array.view("<i2")).view(torch.bfloat16)
            if is_bf16
            else torch.from_numpy(array)
        )
        return placed(tensor).requires_grad_(needs_gradient)

    def to_array(self, tensor: Tensor) -> Any:
        tensor = tensor.detach().cpu()
        return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy()

    def wait_for_gpu(self) -> None:
        torch.cuda.synchronize()

    def gpu_time_ns(self, function: Function, calls: int) -> int | None:
        gpu = current_gpu()
        return gpu.kernel_time_ns(function, calls) if gpu else None

    def allow_tf32(self, is_allowed: bool) -> None:
        if gpu := current_gpu():
            gpu.allow_tf32(is_allowed)

    def gradients(
        self, forward: Function, arguments: list[Tensor], count: int, grad_output: Array
    ) -> Function:
        output = forward(*arguments)
        incoming = self.wrap(grad_output.reshape(output.shape))
        return functools.partial(
            torch.autograd.grad, output, arguments[:count], incoming, retain_graph=True
        )

    def matmul(self, transpose_a: bool, transpose_b: bool) -> Function:
        return lambda a, b: torch.matmul(a.mT if transpose_a else a, b.mT if transpose_b else b)

    def linear(self) -> Function:
        return lambda data, weight, bias: functional.linear(data, weight, bias)

    def batch_norm(self, is_training: bool, momentum: float, eps: float, is_last: bool) -> Function:
        # functional.batch_norm calls this, after refusing channels of one element.
        return lambda *tensors: torch.batch_norm(*tensors, is_training, 1 - momentum, eps, True)

    def pool(self, pool: Pool) -> Function:
        function = getattr(functional, f"{'max' if pool.is_max else 'avg'}_pool{len(pool.kernel)}d")
        options = {} if pool.is_max else {"count_include_pad": pool.counts_padding}
        return functools.partial(
            function, kernel_size=pool.kernel, stride=pool.stride, padding=pool.pad, **options
        )

    def pad(self, widths: list[tuple[int, int]], value: float) -> Function:
        return functools.partial(
            functional.pad, pad=[width for pair in reversed(widths) for width in pair], value=value
        )

    def log_softmax(self, axis: int) -> Function:
        return functools.partial(torch.log_softmax, dim=axis)

    def mean(self, axes: Shape) -> Function:
        return functools.partial(torch.mean, dim=axes, keepdim=True)

    def convolution(
        self, stride: Shape, pad: Shape, dilate: Shape, groups: int, is_last: bool
    ) -> Function:
        function = getattr(functional, f"conv{len(stride)}d")
        return functools.partial(
            function, stride=stride, padding=pad, dilation=dilate, groups=groups
        )

    def softmax(self, axis: int) -> Function:
        return functools.partial(torch.softmax, dim=axis)

    def cross_entropy(self, labels: Any) -> Function:
        return functools.partial(
            functional.cross_entropy, target=self.wrap(labels), reduction="sum"
        )

    def elementwise(self, name: str) -> Function:
        function: Function = getattr(torch, name)
        return function

    def clip(self, limit: float) -> Function:
        return functools.partial(torch.clamp, min=-limit, max=limit)

    def add_n(self) -> Function:
        return lambda *terms: functools.reduce(torch.add, terms)

    def sum(self, axes: Shape, keeps_axes: bool) -> Function:
        return functools.partial(torch.sum, dim=axes, keepdim=keeps_axes)

    def materialised(self, gradients: Function) -> Function:
        return lambda: gradients()[0].contiguous()
