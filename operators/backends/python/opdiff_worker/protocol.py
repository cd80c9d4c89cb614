"""The tensors and calls that opdiff declares, as arrays in the shared memory."""

import ctypes
import math
import mmap
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .messages import INPUTS_FD, OUTPUTS_FD, Message, UnsupportedError

Array = NDArray[Any]
Shape = tuple[int, ...]

# NumPy has no bf16, so its bits are held as whole numbers.
BF16 = np.dtype("<u2")
TYPES = {"f32": "<f4", "f64": "<f8", "bf16": BF16.str, "f16": "<f2"}
TYPES |= {"s8": "|i1", "u8": "|u1", "s32": "<i4"}

LIBC = ctypes.CDLL(None, use_errno=True)
LIBC.mmap.restype = ctypes.c_void_p
LIBC.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
LIBC.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
MAP_POPULATE = 0x8000


def parse_shape(text: str) -> Shape:
    return tuple(int(extent) for extent in text.split("x"))


class Mapping:
    """Shared pages, faulted in beforehand, that stay mapped while an array refers to them.

    Python's own mmap would mark an input's array as read-only, and DLPack cannot hand such an array
    to a framework. The pages are read-only all the same.
    """

    def __init__(self, fd: int, offset: int, shape: Shape, typestr: str = "<f4") -> None:
        self.size = math.prod(shape) * np.dtype(typestr).itemsize
        protection = mmap.PROT_READ | (mmap.PROT_WRITE if fd == OUTPUTS_FD else 0)
        self.address = LIBC.mmap(
            None, self.size, protection, mmap.MAP_SHARED | MAP_POPULATE, fd, offset
        )
        if self.address == ctypes.c_void_p(-1).value:
            raise OSError(ctypes.get_errno(), "cannot map a tensor")
        self.__array_interface__ = {
            "version": 3,
            "shape": shape,
            "typestr": typestr,
            "data": (self.address, False),
        }

    def __del__(self) -> None:
        LIBC.munmap(self.address, self.size)


def map_tensor(message: Message) -> Array:
    """The array has the tensor's shape, in whichever order it is stored."""
    if message["type"] not in TYPES:
        raise UnsupportedError(f"the Python worker has no {message['type']}")
    fd = INPUTS_FD if message["role"] == "input" else OUTPUTS_FD
    shape = parse_shape(message["shape"])
    is_last = message.every("order") == ["channels_last"]
    stored = (shape[0], *shape[2:], shape[1]) if is_last else shape
    array = np.asarray(Mapping(fd, int(message["offset"]), stored, TYPES[message["type"]]))
    return np.moveaxis(array, -1, 1) if is_last else array


def in_type_of(tensor: Array, values: Any) -> Array:
    if tensor.dtype != BF16:
        return np.asarray(values, tensor.dtype)
    bits = np.asarray(values, np.float32).view(np.uint32)
    return np.asarray((bits + 0x7FFF + (bits >> 16 & 1)) >> 16, BF16)


def lowest_of(tensor: Array) -> float:
    return -(2.0**128 - 2.0**120) if tensor.dtype == BF16 else float(np.finfo(tensor.dtype).min)


@dataclass(frozen=True)
class Call:
    op: str
    is_backward: bool
    params: dict[str, str]
    inputs: list[Array]
    outputs: list[Array]

    def flag(self, name: str) -> bool:
        return self.params[name] == "true"


def read_call(message: Message, tensors: dict[str, Array]) -> Call:
    op, _, assignments = message["case"].partition(":")
    return Call(
        op,
        message["pass"] == "backward",
        {
            name: value
            for name, _, value in (each.partition("=") for each in assignments.split(","))
        },
        [tensors[name] for name in message.every("input")],
        [tensors[name] for name in message.every("output")],
    )
