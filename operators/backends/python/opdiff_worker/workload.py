"""The scripts and the model that the user named. A file that fails costs only its own rows."""

from __future__ import annotations

import argparse
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .messages import Message, UnsupportedError, WordedError
from .own_program import ListedRow, OwnProgram, UserFile
from .script import load_script
from .user_code import explain, is_on_gpu, remedy_for


def load_model(path: Path, arguments: argparse.Namespace) -> UserFile:
    settings = dict(each.partition("=")[::2] for each in arguments.set)
    if path.suffix.lower() == ".onnx":
        if is_on_gpu():
            raise WordedError(f"{path.name}: an ONNX model runs on the CPU; leave out --device")
        from .onnx_model import OnnxModel

        return OnnxModel(path, settings, arguments.scratch)
    from .torch_model import TorchModel

    return TorchModel(path, settings, arguments.scratch)


def row_message(row: ListedRow) -> Message:
    reproducer = row.reproducer
    if is_on_gpu():
        from .torch_gpu import waiting_source

        reproducer = waiting_source(reproducer)
    fields: list[tuple[str, Any]] = [("case", row.case), ("role", row.role), ("calls", row.calls)]
    fields += [("ns", row.ns), ("callers", row.callers), ("reproducer", reproducer)]
    fields += [("with_parts", int(row.with_parts))]
    fields += [("figure_ns", f"{name}={ns}") for name, ns in row.figures_ns.items()]
    return Message("row", fields)


class Workload:
    def __init__(self) -> None:
        self.paths: list[Path] = []
        self.files: dict[Path, UserFile] = {}
        self.faults: dict[Path, str] = {}

    def explain(self, error: BaseException) -> str:
        return explain(error, self.paths)

    def attempt(self, path: Path, action: Callable[[], Any]) -> Any:
        try:
            return action()
        except (WordedError, UnsupportedError) as error:
            self.faults[path] = str(error)
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
            self.faults[path] = self.explain(error) or f"{path.name}: {cause}; {remedy_for(error)}"
        return None

    def load(self, arguments: argparse.Namespace) -> None:
        loaders = {path: functools.partial(load_script, path) for path in arguments.script}
        if arguments.model:
            loaders[arguments.model] = functools.partial(load_model, arguments.model, arguments)
        self.paths = list(loaders)
        for path, loader in loaders.items():
            if file := self.attempt(path, loader):
                self.files[path] = file

    def listing(self) -> list[Message]:
        lines: list[Message] = []
        fields: list[tuple[str, Any]] = []
        owners: dict[str, Path] = {}
        for path, file in self.files.items():
            for row in self.attempt(path, file.rows) or []:
                if owners.setdefault(row.case, path) != path:
                    both = f"{owners[row.case].name} and {path.name}"
                    raise WordedError(f"{both} both have a row {row.case}; rename one")
                lines.append(row_message(row))
            lines.append(Message("preamble", [("code", file.preamble)]))
            fields += [("variable", name) for name in file.variables]
            fields += [("warning", file.warning)] if file.warning else []
        for path, fault in self.faults.items():
            lines.append(Message("unloaded", [("file", path.name), ("reason", fault)]))
        return [*lines, Message("listed", fields)]

    def prepare(self, case: str, in_parts: bool) -> OwnProgram:
        for file in self.files.values():
            if program := file.prepare(case, in_parts):
                return program
        if faults := sorted(self.faults, key=lambda path: path.name != case):
            raise WordedError(self.faults[faults[0]])
        raise UnsupportedError("under this build the file has no such row")
