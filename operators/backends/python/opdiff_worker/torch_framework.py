"""The adapter that gives the worker each operator as PyTorch's own functions."""

import contextlib
import functools
from typing import Any

import torch
from torch.nn import functional

from .clock import pin_helper_threads
from .framework import Framework, Function, Pool, Tensor, missing_gpu
from .protocol import BF16, Array, Shape
from .torch_computations import ATTRIBUTES, TORCH_COMPUTATIONS

# The first backward pass imports this, which takes a quarter as long as torch itself.
with contextlib.suppress(ImportError):
    import torch.fx.experimental.symbolic_shapes

# The stream is held while calls are queued, to keep their launching out of the time.
MOST_HELD_CALLS = 16
HOLD_CYCLES_A_CALL = 1_000_000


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
        if gpu is None:
            pin_openmp_threads()
            return
        if gpu >= torch.cuda.device_count():
            raise missing_gpu("torch", gpu)
        torch.cuda.set_device(gpu)
        self.details |= {
            "gpu": torch.cuda.get_device_name(),
            "cudnn": str(torch.backends.cudnn.version()),
        }

    def wrap(self, array: Array, needs_gradient: bool = False) -> Tensor:
        is_bf16 = array.dtype == BF16
        tensor = (
            torch.from_numpy(array.view("<i2")).view(torch.bfloat16)
            if is_bf16
            else torch.from_numpy(array)
        )
        return (tensor if self.gpu is None else tensor.cuda()).requires_grad_(needs_gradient)

    def to_array(self, tensor: Tensor) -> Any:
        tensor = tensor.detach().cpu()
        return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy()

    def wait_for_gpu(self) -> None:
        torch.cuda.synchronize()

    def gpu_time_ns(self, function: Function, calls: int) -> int | None:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        total_ms = 0.0
        for first in range(0, calls, MOST_HELD_CALLS):
            count = min(MOST_HELD_CALLS, calls - first)
            torch.cuda._sleep(count * HOLD_CYCLES_A_CALL)
            start.record()
            for _ in range(count):
                function()
            end.record()
            end.synchronize()
            total_ms += start.elapsed_time(end)
        return round(total_ms * 1e6)

    def allow_tf32(self, is_allowed: bool) -> None:
        if self.gpu is not None:
            torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = is_allowed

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
