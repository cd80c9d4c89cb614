"""The adapter that gives the worker each operator as TensorFlow's own functions."""

import functools
import os
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python import _pywrap_tensorflow_internal

from .clock import pin_helper_threads
from .framework import Framework, Function, Pool, Tensor, missing_gpu
from .messages import UnsupportedError
from .protocol import BF16, Array, Shape

# TensorFlow computes in place only on memory that is aligned like its own.
ALIGNMENT = 64


def on_channels_last(function: Function, dimensions: int, is_last: bool) -> Function:
    """TensorFlow's CPU kernels want the channels last. As in Keras, other data is transposed."""
    if is_last:
        return function
    spatial = range(1, dimensions + 1)
    to_last, to_second = [0, *(axis + 1 for axis in spatial), 1], [0, dimensions + 1, *spatial]
    return lambda data, *others: tf.transpose(
        function(tf.transpose(data, to_last), *others), to_second
    )


class Adapter(Framework):
    prefers_channels_last = True
    # TensorFlow's only padding is "SAME".
    pads_windows = False
    multiplies_vectors = False

    def __init__(self, gpu: int | None) -> None:
        super().__init__(gpu)
        self.version = tf.__version__
        self.library = _pywrap_tensorflow_internal.__file__
        self.threads = int(os.environ["OMP_NUM_THREADS"])
        self.details = {"commit": tf.version.GIT_VERSION}
        tf.config.threading.set_intra_op_parallelism_threads(self.threads)
        tf.config.threading.set_inter_op_parallelism_threads(1)
        # TensorFlow computes on the first GPU that it can see.
        chosen = [] if gpu is None else tf.config.list_physical_devices("GPU")[gpu : gpu + 1]
        tf.config.set_visible_devices(chosen, "GPU")
        if gpu is not None:
            if not chosen:
                raise missing_gpu("tensorflow", gpu)
            # By default TensorFlow takes all of the GPU's memory, and the other side needs some.
            tf.config.experimental.set_memory_growth(chosen[0], True)
            self.details["gpu"] = tf.config.experimental.get_device_details(chosen[0]).get(
                "device_name", ""
            )
        tf.ones(2) * 2  # starts the runtime
        if gpu is None:
            pin_helper_threads(main_thread_works=False)

    def wrap(self, array: Array, needs_gradient: bool = False) -> Tensor:
        is_shared = self.gpu is None and array.ctypes.data % ALIGNMENT == 0
        tensor = (
            tf.experimental.dlpack.from_dlpack(array.__dlpack__())
            if is_shared
            else tf.identity(array)
        )
        return tf.bitcast(tensor, tf.bfloat16) if array.dtype == BF16 else tensor

    def to_array(self, tensor: Tensor) -> Any:
        return (tf.cast(tensor, tf.float32) if tensor.dtype == tf.bfloat16 else tensor).numpy()

    def wait_for_gpu(self) -> None:
        tf.test.experimental.sync_devices()

    def allow_tf32(self, is_allowed: bool) -> None:
        tf.config.experimental.enable_tensor_float_32_execution(is_allowed)

    def gradients(
        self, forward: Function, arguments: list[Tensor], count: int, grad_output: Array
    ) -> Function:
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(arguments[:count])
            output = forward(*arguments)
        incoming = self.wrap(grad_output.reshape(output.shape))
        return functools.partial(tape.gradient, output, arguments[:count], incoming)

    def matmul(self, transpose_a: bool, transpose_b: bool) -> Function:
        return functools.partial(tf.linalg.matmul, transpose_a=transpose_a, transpose_b=transpose_b)

    def linear(self) -> Function:
        return lambda data, weight, bias: tf.nn.bias_add(
            tf.linalg.matmul(data, weight, transpose_b=True), bias
        )

    def batch_norm(self, is_training: bool, momentum: float, eps: float, is_last: bool) -> Function:
        options = {
            "epsilon": eps,
            "exponential_avg_factor": 1 - momentum,
            "data_format": "NHWC" if is_last else "NCHW",
            "is_training": is_training,
        }
        return lambda x, gamma, beta, mean, variance: tf.raw_ops.FusedBatchNormV3(
            x=x, scale=gamma, offset=beta, mean=mean, variance=variance, **options
        )[0]

    def pool(self, pool: Pool) -> Function:
        function = tf.nn.max_pool if pool.is_max else tf.nn.avg_pool
        layout = f"N{'DHW'[-len(pool.kernel) :]}C"
        return on_channels_last(
            lambda data: function(data, pool.kernel, pool.stride, "VALID", layout),
            len(pool.kernel),
            pool.is_last,
        )

    def pad(self, widths: list[tuple[int, int]], value: float) -> Function:
        return functools.partial(tf.pad, paddings=tf.constant(widths), constant_values=value)

    def log_softmax(self, axis: int) -> Function:
        return functools.partial(tf.nn.log_softmax, axis=axis)

    def mean(self, axes: Shape) -> Function:
        return functools.partial(tf.reduce_mean, axis=axes, keepdims=True)

    def convolution(
        self, stride: Shape, pad: Shape, dilate: Shape, groups: int, is_last: bool
    ) -> Function:
        """As for pooling, the padding is a step of its own."""
        if max(stride) > 1 and max(dilate) > 1:
            raise UnsupportedError("TensorFlow's convolution takes strides or dilation, not both")
        if groups > 1 and len(stride) == 3:
            raise UnsupportedError("TensorFlow's convolution has no groups in three dimensions")
        layout = f"N{'DHW'[-len(stride) :]}C"
        widths = tf.constant([(0, 0), *((each, each) for each in pad), (0, 0)])

        def convolve(data: Tensor, weight: Tensor, bias: Tensor = None) -> Tensor:
            padded = tf.pad(data, widths) if any(pad) else data
            output = tf.nn.convolution(padded, weight, list(stride), "VALID", layout, list(dilate))
            return output if bias is None else tf.nn.bias_add(output, bias)

        return on_channels_last(convolve, len(stride), is_last)

    def arrange_weight(self, weight: Array) -> Array:
        return np.ascontiguousarray(np.moveaxis(weight, (0, 1), (-1, -2)))

    def restore_weight(self, weight: Array) -> Array:
        return np.moveaxis(weight, (-1, -2), (0, 1))

    def softmax(self, axis: int) -> Function:
        return functools.partial(tf.nn.softmax, axis=axis)

    def cross_entropy(self, labels: Any) -> Function:
        classes = tf.constant(labels)
        return lambda data: tf.reduce_sum(
            tf.nn.sparse_softmax_cross_entropy_with_logits(classes, data)
        )

    def elementwise(self, name: str) -> Function:
        function: Function = tf.nn.relu if name == "relu" else tf.sin
        return function

    def clip(self, limit: float) -> Function:
        return lambda tensor: tf.clip_by_value(tensor, -limit, limit)

    def add_n(self) -> Function:
        return lambda *terms: tf.add_n(terms)

    def sum(self, axes: Shape, keeps_axes: bool) -> Function:
        return functools.partial(tf.reduce_sum, axis=axes, keepdims=keeps_axes)
