"""Watches a GPU for throttling, whichever framework uses it."""

from __future__ import annotations

import contextlib
import ctypes
from pathlib import Path


class ThrottlingWatch:
    """The framework must have started CUDA. Without the driver's library it sees nothing."""

    def __init__(self, ordinal: int, helpers: Path) -> None:
        self.ordinal = ordinal
        self.library = ctypes.CDLL(str(helpers / "libthrottling.so"))
        self.library.opdiff_take_throttling.restype = ctypes.c_char_p
        self.address = ctypes.create_string_buffer(32)
        with contextlib.suppress(OSError):
            driver, device = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
            if driver.cuDeviceGet(ctypes.byref(device), ordinal) == 0:
                driver.cuDeviceGetPCIBusId(self.address, len(self.address), device)

    def start(self) -> None:
        self.library.opdiff_watch_throttling(self.address)

    def end(self) -> str:
        cause = self.library.opdiff_take_throttling(self.address).decode()
        return f"cuda:{self.ordinal} was {cause}" if cause else ""
