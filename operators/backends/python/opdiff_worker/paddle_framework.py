"""The adapter that gives the worker each operator as PaddlePaddle's own functions."""

import functools
import os
from typing import Any

import numpy as np
import paddle
from paddle.base import core, libpaddle
from paddle.nn import functional

from .clock import pin_helper_threads
from .framework import Framework, Function, Pool, Tensor, missing_gpu
from .messages import UnsupportedError
from .protocol import BF16, Array, Shape


def layout_of(dimensions: int, is_last: bool) -> str:
    spatial = ("L", "HW", "DHW")[dimensions - 1]
    return f"N{spatial}C" if is_last else f"NC{spatial}"


class Adapter(Framework):
    # Paddle hands such data back unchanged.
    normalises_one_element = False

    def __init__(self, gpu: int | None) -> None:
        super().__init__(gpu)
        self.version = paddle.__version__
        self.library = libpaddle.__file__
        self.threads = int(os.environ["OMP_NUM_THREADS"])
        self.details = {"commit": paddle.version.commit}
        core.set_num_threads(self.threads)
        if gpu is not None and gpu >= paddle.device.cuda.device_count():
            raise missing_gpu("paddle", gpu)
        paddle.set_device("cpu" if gpu is None else f"gpu:{gpu}")
        if gpu is None:
            paddle.ones([256, 256]) @ paddle.ones([256, 256])  # starts the BLAS library's threads
            pin_helper_threads()
        else:
            self.details["gpu"] = paddle.device.cuda.get_device_name(gpu)

    def wrap(self, array: Array, needs_gradient: bool = False) -> Tensor:
        tensor = (
            paddle.utils.dlpack.from_dlpack(array.__dlpack__())
            if self.gpu is None and array.dtype != BF16
            else paddle.to_tensor(array)
        )
        tensor.stop_gradient = not needs_gradient
        return tensor

    def to_array(self, tensor: Tensor) -> Any:
        return (tensor.astype("float32") if tensor.dtype == paddle.bfloat16 else tensor).numpy()

    def wait_for_gpu(self) -> None:
        paddle.device.synchronize()

    def allow_tf32(self, is_allowed: bool) -> None:
        if self.gpu is not None:
            core.set_cublas_switch(is_allowed)
            core.set_cudnn_switch(is_allowed)

    def gradients(
        self, forward: Function, arguments: list[Tensor], count: int, grad_output: Array
    ) -> Function:
        output = forward(*arguments)
        incoming = self.wrap(grad_output.reshape(output.shape))
        return functools.partial(
            paddle.grad, output, arguments[:count], incoming, retain_graph=True
        )

    def matmul(self, transpose_a: bool, transpose_b: bool) -> Function:
        return functools.partial(paddle.matmul, transpose_x=transpose_a, transpose_y=transpose_b)

    def linear(self) -> Function:
        # Paddle's own linear takes the weight the other way round.
        return lambda data, weight, bias: paddle.matmul(data, weight, transpose_y=True) + bias

    def batch_norm(self, is_training: bool, momentum: float, eps: float, is_last: bool) -> Function:
        return lambda x, gamma, beta, mean, variance: functional.batch_norm(
            x, mean, variance, gamma, beta, is_training, momentum, eps, layout_of(2, is_last)
        )

    def pool(self, pool: Pool) -> Function:
        function = getattr(functional, f"{'max' if pool.is_max else 'avg'}_pool{len(pool.kernel)}d")
        options: dict[str, Any] = {} if pool.is_max else {"exclusive": not pool.counts_padding}
        if pool.is_last and len(pool.kernel) == 1:
            raise UnsupportedError("Paddle has no channels-last Pooling in one dimension")
        if pool.is_last:
            options["data_format"] = layout_of(len(pool.kernel), pool.is_last)
        return functools.partial(
            function,
            kernel_size=list(pool.kernel),
            stride=list(pool.stride),
            padding=list(pool.pad),
            **options,
        )

    def pad(self, widths: list[tuple[int, int]], value: float) -> Function:
        return functools.partial(
            functional.pad, pad=[width for pair in widths for width in pair], value=float(value)
        )

    def log_softmax(self, axis: int) -> Function:
        return functools.partial(functional.log_softmax, axis=axis)

    def mean(self, axes: Shape) -> Function:
        return functools.partial(paddle.mean, axis=list(axes), keepdim=True)

    def convolution(
        self, stride: Shape, pad: Shape, dilate: Shape, groups: int, is_last: bool
    ) -> Function:
        function = getattr(functional, f"conv{len(stride)}d")
        return functools.partial(
            function,
            stride=list(stride),
            padding=list(pad),
            dilation=list(dilate),
            groups=groups,
            data_format=layout_of(len(stride), is_last),
        )

    def arrange_weight(self, weight: Array) -> Array:
        return np.ascontiguousarray(weight)

    def softmax(self, axis: int) -> Function:
        return functools.partial(functional.softmax, axis=axis)

    def cross_entropy(self, labels: Any) -> Function:
        return functools.partial(
            functional.cross_entropy, label=paddle.to_tensor(labels), reduction="sum"
        )

    def elementwise(self, name: str) -> Function:
        function: Function = functional.relu if name == "relu" else paddle.sin
        return function

    def clip(self, limit: float) -> Function:
        return functools.partial(paddle.clip, min=-limit, max=limit)

    def add_n(self) -> Function:
        return lambda *terms: paddle.add_n(list(terms))

    def sum(self, axes: Shape, keeps_axes: bool) -> Function:
        return functools.partial(paddle.sum, axis=list(axes), keepdim=keeps_axes)
