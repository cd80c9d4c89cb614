"""A worker for the Python frameworks: worker.py torch|tensorflow|paddle EVICTION_LIBRARY"""

from __future__ import annotations

import sys

if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit("opdiff's Python worker needs Python 3.10 or later")
# The folder of this file may be read-only, or shared between environments.
sys.dont_write_bytecode = True

import contextlib
import gc
import importlib
import os
import re
import socket
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import protocol
from call_list import Program
from forking import serve_forks
from framework import Framework
from protocol import Message, UnsupportedError

# The frameworks have no exception for a type that an operator lacks. They say so in these words,
# and name the type.
MISSING_KERNEL = re.compile(
    "not implemented for|is not registered|Could not find device for node"
    "|is not in the list of allowed values"
)
TYPE_NAMES = {"f64": "double|float64", "bf16": "bfloat16", "f16": "half|(?<!b)float16"}
# TensorFlow raises UnimplementedError for each of its other limits but this one.
GROUPED_GRADIENT = "Gradients for grouped convolutions are not supported on CPU"


def load_framework(name: str, device: str) -> Framework:
    kind, _, ordinal = device.partition(":")
    try:
        module = importlib.import_module(f"{name}_framework")
    except ModuleNotFoundError as error:
        raise UnsupportedError(
            f"{sys.executable} has no module {error.name}; install it there"
        ) from error
    framework: Framework = module.Adapter(int(ordinal or 0) if kind == "cuda" else None)
    return framework


def warm_up(framework: Framework) -> None:
    """A framework imports more on its first backward pass, which must not be charged to a row."""
    factors = [framework.wrap(np.ones((2, 2), np.float32), True) for _ in range(2)]
    framework.gradients(framework.matmul(False, False), factors, 2, np.ones((2, 2), np.float32))()


def loaded_files() -> list[str]:
    mappings = [
        line.split(maxsplit=5)
        for line in Path("/proc/self/maps").read_text(errors="surrogateescape").splitlines()
    ]
    return sorted(
        {fields[5] for fields in mappings if "x" in fields[1] and fields[-1].startswith("/")}
    )


class Server:
    def __init__(self, name: str, eviction_library: str) -> None:
        self.name = name
        self.eviction_library = eviction_library
        self.device = os.environ.get("OPDIFF_DEVICE", "cpu")
        self.declared: list[Message] = []
        self.types: set[str] = set()
        self.prepared: Program | None = None

    def greet(self) -> Message:
        framework = self.framework = load_framework(self.name, self.device)
        details = framework.details | {"python": sys.version.split()[0]}
        warm_up(framework)
        gc.freeze()
        return Message(
            "hello",
            [
                ("protocol", protocol.VERSION),
                ("pid", os.getpid()),
                ("backend", self.name),
                ("version", framework.version),
                ("library", os.path.realpath(framework.library)),
                ("threads", framework.threads),
                ("tick_ns", 100),
                ("allocates", 1),
                ("serial_start", 1),
                ("copies", int(framework.gpu is not None)),
                ("sliceable", int(framework.gpu is None)),
                *(("detail", f"{name}={value}") for name, value in details.items()),
                *(("file", file) for file in loaded_files()),
            ],
        )

    def prepare(self) -> Message:
        declared, self.declared = self.declared, []
        self.release()
        calls = [message for message in declared if message.verb == "call"]
        for call in calls:
            if call["device"] != self.device:
                raise UnsupportedError(f"this build runs on {self.device}, not on {call['device']}")
        self.types = {each["type"] for each in declared if each.verb == "tensor"}
        tensors = {
            each["name"]: protocol.map_tensor(each) for each in declared if each.verb == "tensor"
        }
        start_ns = time.perf_counter_ns()
        self.prepared = Program(
            self.framework,
            [protocol.read_call(call, tensors) for call in calls],
            self.eviction_library,
        )
        return Message(
            "ready",
            [
                ("kernel", self.prepared.kernel()),
                ("prepare_ns", time.perf_counter_ns() - start_ns),
            ],
        )

    def release(self) -> None:
        self.prepared = None
        gc.collect()

    def answer(self, request: Message) -> Message:
        if request.verb == "prepare":
            return self.prepare()
        if self.prepared is None:
            raise ValueError(f"{request.verb} needs a prepared program")
        if request.verb == "time":
            return Message("times", [("ns", ns) for ns in self.prepared.time_batches_ns(request)])
        if request.verb == "step":
            return Message("times", [("ns", ns) for ns in self.prepared.step_ns(request)])
        if request.verb == "upload":
            self.prepared.upload()
        elif request.verb == "download":
            self.prepared.download()
        elif request.verb == "release":
            self.release()
        else:
            raise UnsupportedError(f"the worker does not know the request {request.verb}")
        return Message("done")

    def is_refusal(self, reason: str) -> bool:
        """Tells a kernel that the framework lacks from an error, which must fail the row."""
        if reason.startswith("UnimplementedError") or GROUPED_GRADIENT in reason:
            return True
        names = [TYPE_NAMES[name] for name in self.types & TYPE_NAMES.keys()]
        return bool(
            names and MISSING_KERNEL.search(reason) and re.search("|".join(names), reason, re.I)
        )

    def reply_or_fault(self, action: Callable[..., Message], *arguments: Message) -> bytes:
        try:
            reply = action(*arguments)
        except (UnsupportedError, NotImplementedError) as refusal:
            reply = Message("unsupported", [("reason", refusal)])
        except Exception as error:
            reason = f"{type(error).__name__}: {str(error).strip()[:1000]}"
            reply = Message(
                "unsupported" if self.is_refusal(reason) else "error", [("reason", reason)]
            )
        sys.stdout.flush()
        return protocol.encode(reply)


def main() -> None:
    # A collection in the middle of a batch would be charged to one side, and slows the import too.
    gc.disable()
    server = Server(*sys.argv[1:3])
    with socket.socket(fileno=protocol.CHANNEL_FD) as channel, channel.makefile("rb") as lines:
        if "OPDIFF_MAY_FORK" in os.environ:
            # A forked worker meets the same error again, and reports it.
            with contextlib.suppress(Exception):
                importlib.import_module(f"{server.name}_framework")
            serve_forks(channel)
        channel.sendall(server.reply_or_fault(server.greet))
        for request in map(protocol.decode, lines):
            if request.verb in ("tensor", "call"):
                server.declared.append(request)
            else:
                channel.sendall(server.reply_or_fault(server.answer, request))


if __name__ == "__main__":
    main()
