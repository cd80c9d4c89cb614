"""Where Pooling's windows lie, as in operators/core/windows.cpp."""

from dataclasses import dataclass

import numpy as np

from .protocol import Array, Call, parse_shape


@dataclass(frozen=True)
class WindowAxis:
    length: int
    kernel: int
    stride: int
    pad: int
    windows: int

    @property
    def reach(self) -> int:
        """How far the last window goes past the data."""
        return max(0, (self.windows - 1) * self.stride + self.kernel - self.pad - self.length)

    @property
    def has_usual_padding(self) -> bool:
        """What frameworks take: no overhang, and up to half a kernel that fits the data."""
        return self.reach <= self.pad and 2 * self.pad <= self.kernel <= self.length

    def divisors(self, counts_padding: bool) -> Array:
        """Of each window's average. An overhang beyond the padding never counts."""
        counted = self.pad if counts_padding else 0
        starts = np.arange(self.windows) * self.stride - self.pad
        lengths = np.minimum(starts + self.kernel, self.length + counted) - np.maximum(
            starts, -counted
        )
        return np.asarray(lengths, np.float32)


def window_axes(call: Call) -> list[WindowAxis]:
    lengths = call.inputs[0].shape[2:]
    windows = (call.inputs[-1] if call.is_backward else call.outputs[0]).shape[2:]
    kernel, stride, pad = (
        parse_shape(call.params[name]) if name in call.params else otherwise
        for name, otherwise in [
            ("kernel", lengths),
            ("stride", (1,) * len(lengths)),
            ("pad", (0,) * len(lengths)),
        ]
    )
    return [
        WindowAxis(*numbers) for numbers in zip(lengths, kernel, stride, pad, windows, strict=True)
    ]
