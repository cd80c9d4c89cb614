"""An ONNX model on ONNX Runtime. Its parts are the nodes that run, after the runtime's fusions."""

import importlib.util
import json
import os
import re
import statistics
import time
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from .clock import Clock, pin_helper_threads
from .messages import WordedError
from .model_parts import by_part, callers_text, whole_case
from .own_program import ListedRow, OwnProgram, UserFile
from .results import Result, array_result

TYPES = {"float": "float32", "double": "float64"}
SHORT_TYPES = {"float": "", "double": "/f64", "float16": "/f16", "int64": "/i64", "int32": "/i32"}
TRACED_VALUES = 4096
IDLE_NODES = {f"onnx.{op}" for op in ("Reshape", "Shape", "Squeeze", "Unsqueeze", "Flatten")}
LEAST_NODE_NS = 500
Node = tuple[str, str, int]  # its case, its name and its time in ns


def input_source(name: str, shape: list[int], dtype: str) -> str:
    """0 and 1 are valid in any table, and a mask of ones leaves no work out."""
    dice = f"np.random.RandomState({zlib.crc32(name.encode())})"
    if "mask" in name.lower():
        return f"np.ones({shape}, {dtype!r})"
    values = f"standard_normal({shape})" if "float" in dtype else f"randint(0, 2, {shape})"
    return f"np.asarray({dice}.{values}, {dtype!r})"


def make_input(name: str, shape: list[int], dtype: str) -> Any:
    dice = np.random.RandomState(zlib.crc32(name.encode()))
    if "mask" in name.lower():
        return np.ones(shape, dtype)
    values = dice.standard_normal(shape) if "float" in dtype else dice.randint(0, 2, shape)
    return np.asarray(values, dtype)


def tensors_text(tensors: list[dict[str, list[int]]]) -> str:
    return "+".join(
        ("x".join(map(str, shape)) or "0d") + SHORT_TYPES.get(kind, f"/{kind}")
        for each in tensors
        for kind, shape in each.items()
    )


def without_overhead(nodes: list[Node]) -> list[Node]:
    """A node's time includes some of the profiler's own, which nodes that do no work reveal."""
    idle_ns: dict[str, list[int]] = {}
    for case, _, ns in nodes:
        if (op := case.partition(":")[0]) in IDLE_NODES:
            idle_ns.setdefault(op, []).append(ns)
    overhead_ns = min(map(statistics.median_low, idle_ns.values()), default=LEAST_NODE_NS)
    return [(case, name, max(ns - overhead_ns, 0) + LEAST_NODE_NS) for case, name, ns in nodes]


def read_passes(session: Any) -> list[list[Node]]:
    """Ends the session's profile. A node that holds a graph is left out for that graph's own."""
    file = Path(session.end_profiling())
    events = json.loads(file.read_text())
    file.unlink()
    passes: list[list[Node]] = [[]]
    for event in events:
        if event["name"] == "model_run":
            passes.append([])
        elif event["name"].endswith("_kernel_time"):
            about = event["args"]
            if about["op_name"] in ("If", "Loop", "Scan"):
                continue
            words = [
                f"{side}s={text}"
                for side in ("input", "output")
                if (text := tensors_text(about.get(f"{side}_type_shape", [])))
            ]
            case = f"onnx.{about['op_name']}" + (":" + ",".join(words) if words else "")
            # The profile drops the fraction of each microsecond.
            name, ns = event["name"].removesuffix("_kernel_time"), 1000 * event["dur"] + 500
            passes[-1].append((case, name, ns))
    return list(map(without_overhead, passes[:-1]))


class OnnxModel(UserFile):
    def __init__(self, path: Path, settings: dict[str, str], scratch: Path) -> None:
        self.path, self.scratch = path, scratch
        self.session = self.open(path)
        self.axes: dict[str, int] = {}
        self.forms = {each.name: self.form_of(each, settings) for each in self.session.get_inputs()}
        self.inputs = {name: make_input(name, *form) for name, form in self.forms.items()}
        self.variables = tuple(self.axes)
        self.case = whole_case(path, self.axes)
        given = {name.lower() for name in settings}
        if unset := [name for name in self.axes if name.lower() not in given]:
            options = " ".join(f"--set {name}=N" for name in unset)
            self.warning = f"{' and '.join(unset)} taken to be 1; give your own with {options}"

    def form_of(self, declared: Any, settings: dict[str, str]) -> tuple[list[int], str]:
        kind = re.fullmatch(r"tensor\((float(16)?|double|u?int\d+|bool)\)", declared.type)
        if not kind:
            raise WordedError(
                f"{self.path.name}: opdiff cannot make the input {declared.name}, which is a "
                f"{declared.type}; time the model with a --script that makes its inputs"
            )
        values = {name.lower(): value for name, value in settings.items()}
        shape = []
        for index, extent in enumerate(declared.shape):
            if not isinstance(extent, int):
                name = re.sub(r"\W+", "_", extent or f"{declared.name}_{index}")
                text = values.get(name.lower(), "1")
                if not text.isdecimal():
                    raise WordedError(f"--set {name}: '{text}' is not a whole number")
                extent = self.axes[name] = int(text)
            shape.append(extent)
        return shape, TYPES.get(kind[1], kind[1])

    def open(self, model: Any, **options: Any) -> Any:
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = len(os.sched_getaffinity(0))
        settings.log_severity_level = 3
        for name, value in options.items():
            setattr(settings, name, value)
        try:
            session = onnxruntime.InferenceSession(model, settings, ["CPUExecutionProvider"])
        except Exception as error:
            cause = re.sub(r"/\S+:\d+ .*?\) ", "", " ".join(str(error).split()))[:400]
            remedy = "check the file, or export it for an opset that this release has"
            raise WordedError(f"{self.path.name} does not load: {cause}; {remedy}") from error
        pin_helper_threads()
        return session

    def open_profiled(self) -> Any:
        prefix = str(self.scratch / f"profile-{os.getpid()}")
        self.session = None  # two would hold the weights twice
        return self.open(self.path, enable_profiling=True, profile_file_prefix=prefix)

    def call(self) -> Any:
        self.session = self.session or self.open(self.path)
        return self.session.run(None, self.inputs)

    def reproducer(self) -> str:
        inputs = [
            f"    {name!r}: {input_source(name, *form)},\n" for name, form in self.forms.items()
        ]
        return (
            "import os, numpy as np, onnxruntime\noptions = onnxruntime.SessionOptions()\n"
            "options.intra_op_num_threads = int(os.environ['OMP_NUM_THREADS'])\n"
            "# Attach the model too, and change this path to where it then is.\n"
            f"session = onnxruntime.InferenceSession({str(self.path)!r}, options)\n"
            f"inputs = {{\n{''.join(inputs)}}}\ncall = lambda: session.run(None, inputs)\n"
        )

    def rows(self) -> list[ListedRow]:
        program = WholeProgram(self)
        try:
            call_ns = min(program.time_calls_ns(1, time.perf_counter_ns) for _ in range(3))
        except Exception as error:
            cause = " ".join(str(error).split())[:300]
            remedy = f"check the axes of {self.case}, which --set gives"
            raise WordedError(f"{self.path.name} does not run: {cause}; {remedy}") from error
        session = self.open_profiled()
        for _ in range(2):
            session.run(None, self.inputs)
        nodes: dict[str, list[Node]] = {}
        for node in read_passes(session)[-1]:
            nodes.setdefault(node[0], []).append(node)
        return [ListedRow(self.case, self.reproducer(), "model", ns=call_ns)] + [
            ListedRow(
                case,
                role="kernel",
                calls=len(same),
                ns=sum(ns for _, _, ns in same) // len(same),
                callers=callers_text(name for _, name, _ in same),
            )
            for case, same in nodes.items()
        ]

    def trace(self) -> list[Result]:
        """Makes every node of the fused graph an output. That needs the package onnx."""
        if not importlib.util.find_spec("onnx"):
            return []
        onnx = importlib.import_module("onnx")
        file = self.scratch / f"fused-{os.getpid()}.onnx"
        self.open(self.path, optimized_model_filepath=str(file))
        fused = onnx.load(file)
        file.unlink()
        labels = {
            node.output[0]: f"onnx.{node.op_type} in {node.name or node.output[0]}"
            for node in fused.graph.node
            if node.output and node.output[0]
        }
        del fused.graph.output[:]
        fused.graph.output.extend(onnx.ValueInfoProto(name=name) for name in labels)
        level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = self.open(fused.SerializeToString(), graph_optimization_level=level)
        outputs = zip(labels.values(), session.run(list(labels), self.inputs), strict=True)
        return [array_result(label, each, TRACED_VALUES) for label, each in outputs]

    def prepare(self, case: str, in_parts: bool) -> OwnProgram | None:
        if case != self.case:
            return None
        return NodesProgram(self) if in_parts else WholeProgram(self)


class WholeProgram(OwnProgram):
    is_sliceable = True

    def __init__(self, model: OnnxModel) -> None:
        super().__init__(model.call)
        self.model = model

    def results(self, kind: str) -> list[Result]:
        return self.model.trace() if kind == "trace" else super().results(kind)


class NodesProgram(OwnProgram):
    """A session's profile can be read only once, so it is dealt out to the batches at the end."""

    def __init__(self, model: OnnxModel) -> None:
        self.session = model.open_profiled()
        super().__init__(lambda: self.session.run(None, model.inputs))
        self.stretches: list[tuple[int, bool]] = []  # passes, and whether they were a batch

    def make_first_call(self) -> None:
        self.warm_up(1, time.perf_counter_ns)

    def warm_up(self, calls: int, clock: Clock) -> None:
        self.stretches.append((calls, False))
        super().time_calls_ns(calls, clock)

    def time_calls_ns(self, calls: int, clock: Clock) -> int:
        self.stretches.append((calls, True))
        return super().time_calls_ns(calls, clock)

    def part_batches_ns(self) -> dict[str, list[int]]:
        passes, batches_ns = iter(read_passes(self.session)), []
        for calls, is_batch in self.stretches:
            times_ns: Counter[str] = Counter()
            for case, _, ns in (node for _ in range(calls) for node in next(passes, [])):
                times_ns[case] += ns
            batches_ns += [times_ns] if is_batch else []
        return by_part(batches_ns)
