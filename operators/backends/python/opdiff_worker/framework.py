"""Framework is the interface that the adapters for PyTorch, TensorFlow and Paddle implement."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

from .messages import UnsupportedError
from .protocol import Array, Shape

# A Tensor is of the framework's own class. Each of those has the arithmetic operators.
Tensor = Any
Function = Callable[..., Tensor]


class Pool(NamedTuple):
    is_max: bool
    kernel: Shape
    stride: Shape
    pad: Shape
    counts_padding: bool
    is_last: bool


def missing_gpu(name: str, gpu: int) -> UnsupportedError:
    return UnsupportedError(
        f"this {name} finds no cuda:{gpu}; check nvidia-smi, and that it is a CUDA build"
    )


class Framework(ABC):
    """The methods that give a Function run before the clock starts; only the Function is timed."""

    version: str
    library: str
    threads: int
    details: dict[str, str]

    # Whether pool() takes a padding of up to half the kernel.
    pads_windows = True
    # Whether matmul() takes a tensor of one axis.
    multiplies_vectors = True
    # Whether batch_norm() can train on channels of one element.
    normalises_one_element = True
    # Whether a tensor's order is a matter of its strides. If not, channels-last data has its
    # channels on the last axis, and the functions for it are made with `is_last`.
    has_strides = False
    # Whether memory_format=library means channels-last, and not plain.
    prefers_channels_last = False

    # The attributes of cases that it looks at, each as OPERATOR.NAME.
    attributes: tuple[str, ...] = ()

    def own_computation(self, _op: str) -> Callable[..., Any] | None:
        """For an operator that only this framework has, or that it computes in its own way."""
        return None

    def __init__(self, gpu: int | None) -> None:
        self.gpu = gpu

    @abstractmethod
    def wrap(self, array: Array, needs_gradient: bool = False) -> Tensor:
        """On the CPU the same bytes, and on a GPU a copy."""

    @abstractmethod
    def to_array(self, tensor: Tensor) -> Any:
        """bf16 comes as f32."""

    @abstractmethod
    def wait_for_gpu(self) -> None: ...

    def gpu_time_ns(self, _function: Function, _calls: int) -> int | None:
        """Makes the calls and gives their time on the GPU's own clock, if it can read that."""
        return None

    @abstractmethod
    def allow_tf32(self, is_allowed: bool) -> None: ...

    @abstractmethod
    def gradients(
        self, forward: Function, arguments: list[Tensor], count: int, grad_output: Array
    ) -> Function:
        """Runs forward once. The result gives the gradients of the first `count` arguments."""

    @abstractmethod
    def matmul(self, transpose_a: bool, transpose_b: bool) -> Function:
        """Of two matrices, or two batches of them, which broadcast."""

    @abstractmethod
    def linear(self) -> Function:
        """Of data, a weight to be transposed, and a bias."""

    @abstractmethod
    def batch_norm(self, is_training: bool, momentum: float, eps: float, is_last: bool) -> Function:
        """Of 4-D data, gamma, beta, and the moving mean and variance, weighted by `momentum`."""

    @abstractmethod
    def pool(self, pool: Pool) -> Function:
        """The maximum or the average of each whole window."""

    @abstractmethod
    def pad(self, widths: list[tuple[int, int]], value: float) -> Function:
        """Before and after each axis."""

    @abstractmethod
    def convolution(
        self, stride: Shape, pad: Shape, dilate: Shape, groups: int, is_last: bool
    ) -> Function:
        """Of data, a weight as arrange_weight gave it, and any bias."""

    def arrange_weight(self, weight: Array) -> Array:
        """From filters, channels and then the kernel's axes, to the order that it keeps them in."""
        return weight

    def restore_weight(self, weight: Array) -> Array:
        return weight

    @abstractmethod
    def log_softmax(self, axis: int) -> Function: ...

    @abstractmethod
    def softmax(self, axis: int) -> Function: ...

    @abstractmethod
    def cross_entropy(self, labels: Any) -> Function:
        """Of the data; summed over the batch. The labels are an array of int64."""

    @abstractmethod
    def elementwise(self, name: str) -> Function:
        """relu or sin."""

    @abstractmethod
    def clip(self, limit: float) -> Function: ...

    @abstractmethod
    def add_n(self) -> Function:
        """Of any number of tensors."""

    @abstractmethod
    def sum(self, axes: Shape, keeps_axes: bool) -> Function: ...

    def materialised(self, gradients: Function) -> Function:
        """Where a gradient is only a view that stretches another, copies it out."""
        return gradients

    @abstractmethod
    def mean(self, axes: Shape) -> Function:
        """Keeps the axes, with an extent of 1."""
