"""Answers opdiff's requests.

A script's environment may hold nothing but Python 3.9, so the modules that need NumPy or a
framework are imported only when a row does.
"""

from __future__ import annotations

import argparse
import contextlib
import faulthandler
import functools
import gc
import importlib
import importlib.util
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .clock import thread_masks
from .forking import serve_forks
from .generated import generated_messages
from .messages import CHANNEL_FD, VERSION, Message, UnsupportedError, WordedError, decode, encode
from .own_program import OwnProgram
from .results import result_messages
from .throttling import ThrottlingWatch
from .workload import Workload

if TYPE_CHECKING:
    from .call_list import Program
    from .framework import Framework
    from .torch_gpu import Gpu

# A framework's backend has its name, which is not always that of its package.
PACKAGES = {"paddle": "paddlepaddle", "tensorflow": "tensorflow-cpu"}
# A GPU needs this many times the elements before a call is mostly kernel.
GPU_ELEMENTS_FACTOR = 64


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("backend")
    parser.add_argument("eviction_library")
    parser.add_argument("--script", action="append", default=[], type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--scratch", type=Path, help="a folder that lasts as long as the run")
    return parser.parse_args()


def loaded_files() -> list[str]:
    mappings = [
        line.split(maxsplit=5)
        for line in Path("/proc/self/maps").read_text(errors="surrogateescape").splitlines()
    ]
    return sorted(
        {fields[5] for fields in mappings if "x" in fields[1] and fields[-1].startswith("/")}
    )


def installed_packages() -> dict[str, str]:
    from importlib import metadata

    packages: dict[str, str] = {}
    for each in metadata.distributions():
        # The start of the file is enough, and parsing all of it would slow every round.
        head = (each.read_text("METADATA") or each.read_text("PKG-INFO") or "")[:2000]
        fields = dict(line.partition(": ")[::2] for line in reversed(head.splitlines()))
        name = fields.get("Name", "").lower().replace("_", "-").replace(".", "-")
        packages.setdefault(name, fields.get("Version", ""))
    packages.pop("", None)
    return dict(sorted(packages.items())) | {"python": sys.version.split()[0]}


class Server:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.backend: str = arguments.backend
        self.framework_name = "torch" if self.backend in ("python", "onnxruntime") else self.backend
        self.device = os.environ.get("OPDIFF_DEVICE", "cpu")
        self.has_files = bool(arguments.script or arguments.model)
        self.workload = Workload()
        self.declared: list[Message] = []
        self.last_declared: list[Message] = []
        self.prepared: Program | OwnProgram | None = None

    def has_framework(self) -> bool:
        return importlib.util.find_spec(self.framework_name) is not None

    @functools.cached_property
    def framework(self) -> Framework:
        if self.framework_name != self.backend and not self.has_framework():
            raise UnsupportedError(
                "it holds no torch, so it runs no cases; give it --script FILE.py or --model FILE"
            )
        if sys.version_info < (3, 10):  # noqa: UP036
            raise UnsupportedError("cases need Python 3.10 or later")
        from .registry_rows import load_framework

        return load_framework(self.framework_name, self.device)

    @functools.cached_property
    def gpu(self) -> Gpu | None:
        """Only PyTorch's is known to this worker."""
        if self.device == "cpu" or self.framework_name != "torch" or not self.has_framework():
            return None
        from .torch_gpu import current_gpu

        return current_gpu()

    @functools.cached_property
    def throttling(self) -> ThrottlingWatch:
        ordinal = int(self.device.partition(":")[2] or 0)
        return ThrottlingWatch(ordinal, Path(self.arguments.eviction_library).parent)

    def framework_fields(self) -> list[tuple[str, Any]]:
        framework = self.framework
        details = framework.details | {"python": sys.version.split()[0]}
        return [
            ("version", framework.version),
            ("library", os.path.realpath(framework.library)),
            ("threads", framework.threads),
            ("copies", int(framework.gpu is not None)),
            ("sliceable", int(framework.gpu is None)),
            *(("attribute", name) for name in framework.attributes),
            *(("detail", f"{name}={value}") for name, value in details.items()),
            *(("mask", mask) for mask in thread_masks()),
            *(("file", file) for file in loaded_files()),
        ]

    def workload_fields(self) -> list[tuple[str, Any]]:
        """The packages stand for the build, since which files a script loads is up to it."""
        packages = installed_packages()
        version = packages.get(self.backend) or packages.get(PACKAGES.get(self.backend, ""), "")
        # A crash or a hang then shows the user's own line.
        faulthandler.enable(all_threads=False)
        faulthandler.register(signal.SIGUSR1, all_threads=False)
        if self.device != "cpu" and not self.gpu:
            raise UnsupportedError(
                "opdiff waits for a GPU through PyTorch, which this build does not run; "
                "leave out --device, or use a build with torch"
            )
        self.workload.load(self.arguments)
        details = self.gpu.details if self.gpu else {}
        return [
            ("copies", int(bool(self.gpu))),
            *(("detail", f"{name}={value}") for name, value in details.items()),
            ("version", version),
            ("threads", len(os.sched_getaffinity(0))),
            ("lists", 1),
            *(("package", f"{name}={version}") for name, version in packages.items()),
        ]

    def greet(self) -> list[Message]:
        fields = self.workload_fields() if self.has_files else self.framework_fields()
        if self.framework_name == "torch" and self.has_framework():
            fields.append(("operator", "aten.*"))
        fields.append(("profiles_kernels", int(bool(self.gpu))))
        gc.freeze()
        if self.has_files:
            gc.enable()  # a user's code may rely on it
        fields += [("protocol", VERSION), ("pid", os.getpid()), ("backend", self.backend)]
        fields += [("tick_ns", 100), ("allocates", 1), ("serial_start", 1), ("own_tensors", 1)]
        return [Message("hello", fields)]

    def aten_module(self, name: str = "program") -> Any:
        if self.framework_name != "torch":
            raise UnsupportedError("only PyTorch has ATen's operators")
        _ = self.framework  # it says what is missing
        return importlib.import_module(f".aten_{name}", __package__)

    def make_program(self, declared: list[Message]) -> Program | OwnProgram:
        calls = [message for message in declared if message.verb == "call"]
        for call in calls:
            if call["device"] != self.device:
                raise UnsupportedError(f"this build runs on {self.device}, not on {call['device']}")
        if len(calls) < len(declared):
            framework = self.framework
            from .registry_rows import prepare_calls

            return prepare_calls(framework, declared, self.arguments.eviction_library)
        case, program = calls[0]["case"], None
        if case.startswith("aten."):
            is_backward = calls[0]["pass"] == "backward"
            program = self.aten_module().prepare(case, is_backward, self.arguments.eviction_library)
        return program or self.workload.prepare(case, bool(calls[0].every("parts")))

    def prepare(self) -> Message:
        self.last_declared, self.declared = self.declared, []
        self.release()
        start_ns = time.perf_counter_ns()
        program = self.prepared = self.make_program(self.last_declared)
        fields: list[tuple[str, Any]] = [("kernel", program.kernel())]
        if self.gpu:
            self.gpu.mark_memory()
        if isinstance(program, OwnProgram):
            program.gpu = self.gpu
            start_ns = time.perf_counter_ns()
            program.make_first_call()
            fields.append(("sliceable", int(program.is_sliceable and not self.gpu)))
        else:
            fields.append(("error_growth", program.error_growth()))
        return Message("ready", [*fields, ("prepare_ns", time.perf_counter_ns() - start_ns)])

    def release(self) -> None:
        program, self.prepared = self.prepared, None
        if isinstance(program, OwnProgram):
            program.close()
        del program
        if self.gpu:
            self.gpu.forget_row()
        gc.collect()

    def describe(self, request: Message) -> list[Message]:
        case = request["case"]
        if request.every("elements"):
            elements = int(request["elements"]) * (GPU_ELEMENTS_FACTOR if self.gpu else 1)
            case = self.aten_module("scaling").enlarged(case, elements, int(request["seed"]))
        return list(self.aten_module().describe(case))

    def time_batches(self, program: Program | OwnProgram, request: Message) -> Message:
        if self.device == "cpu":
            return Message("times", [("ns", ns) for ns in program.time_batches_ns(request)])
        self.throttling.start()
        fields: list[tuple[str, Any]] = [("ns", ns) for ns in program.time_batches_ns(request)]
        causes = [self.gpu.disturbance() if self.gpu else "", self.throttling.end()]
        fields += [("disturbed", "; ".join(filter(None, causes)))] if any(causes) else []
        fields += [("device_bytes", self.gpu.peak_bytes())] if self.gpu else []
        return Message("times", fields)

    def answer(self, request: Message) -> list[Message]:
        if request.verb == "prepare":
            return [self.prepare()]
        if request.verb == "list":
            return self.workload.listing()
        if request.verb == "describe":
            return self.describe(request)
        if request.verb == "samples":
            return list(self.aten_module("samples").sample_messages())
        if request.verb == "generated":
            return generated_messages()
        if request.verb == "release":
            self.release()
            return [Message("done")]
        program = self.prepared
        if program is None:
            raise ValueError(f"{request.verb} needs a prepared program")
        if request.verb == "time":
            return [self.time_batches(program, request)]
        if request.verb == "kernels" and self.gpu:
            kernels = self.gpu.kernels_ns(program.call, int(request["calls"])).items()
            lines = [Message("kernel", [("name", name), ("ns", ns)]) for name, ns in kernels]
            return [*lines, Message("done")]
        if isinstance(program, OwnProgram):
            return answer_own(program, request)
        if request.verb == "step":
            return [Message("times", [("ns", ns) for ns in program.step_ns(request)])]
        if request.verb not in ("upload", "download"):
            raise UnsupportedError(f"the worker does not know the request {request.verb}")
        program.upload() if request.verb == "upload" else program.download()
        return [Message("done")]

    def fault_message(self, error: BaseException) -> Message:
        reason = f"{type(error).__name__}: {str(error).strip()[:1000]}"
        if isinstance(error, UnsupportedError):
            return Message("unsupported", [("reason", error)])
        if isinstance(error, WordedError):
            return Message("error", [("reason", error)])
        if worded := self.workload.explain(error):
            return Message("error", [("reason", worded)])
        if isinstance(error, NotImplementedError):
            return Message("unsupported", [("reason", error)])
        registry_rows = sys.modules.get(f"{__package__}.registry_rows")
        is_refusal = registry_rows and registry_rows.is_refusal(reason, self.last_declared)
        return Message("unsupported" if is_refusal else "error", [("reason", reason)])

    def reply_or_fault(self, action: Callable[..., list[Message]], *arguments: Message) -> bytes:
        try:
            replies = action(*arguments)
        except (Exception, SystemExit) as error:
            replies = [self.fault_message(error)]
        with contextlib.suppress(Exception):  # a script may have closed it
            sys.stdout.flush()
        return b"".join(map(encode, replies))


def answer_own(program: OwnProgram, request: Message) -> list[Message]:
    if request.verb == "results":
        lines = result_messages(program.results(request["kind"]))
        return [*lines, Message("done", [("caveat", program.caveat)])]
    if request.verb != "parts":
        raise UnsupportedError(f"the worker does not know the request {request.verb}")
    lines = [
        Message("part", [("case", case), *(("ns", ns) for ns in times_ns)])
        for case, times_ns in program.part_batches_ns().items()
    ]
    return [*lines, Message("done")]


def main() -> None:
    # A collection in the middle of a batch would be charged to one side, and slows the import too.
    gc.disable()
    server = Server(parse_arguments())
    with socket.socket(fileno=CHANNEL_FD) as channel, channel.makefile("rb") as lines:
        # A user's file may start threads as it loads, and those would not survive a fork.
        if "OPDIFF_MAY_FORK" in os.environ and not server.has_files and sys.version_info >= (3, 10):
            # A forked worker meets the same error again, and reports it.
            with contextlib.suppress(Exception):
                importlib.import_module(f".{server.framework_name}_framework", __package__)
                importlib.import_module(".registry_rows", __package__)
            serve_forks(channel)
        channel.sendall(server.reply_or_fault(server.greet))
        for request in map(decode, lines):
            if request.verb in ("tensor", "call"):
                server.declared.append(request)
            else:
                channel.sendall(server.reply_or_fault(server.answer, request))
