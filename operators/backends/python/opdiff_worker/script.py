"""The rows of a script: its bench_ functions and asv's benchmarks, or else a run of all of it."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import re
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import asv
from .messages import WordedError
from .own_program import ListedRow, OwnProgram, UserFile
from .results import Result
from .user_code import (
    enter_folder_of,
    load_module,
    neighbours_source,
    preamble_of,
    seed_generators,
    source_literal,
    source_of,
    variable_for,
)


def defines_rows(path: Path) -> bool:
    """This is read from the text, since loading a plain script would run it."""

    def is_row(node: ast.stmt) -> bool:
        if isinstance(node, ast.FunctionDef):
            return node.name.startswith("bench_") or bool(asv.TIMED_NAME.match(node.name))
        members = [*getattr(node, "body", []), *getattr(node, "orelse", [])]
        return any(map(is_row, members))

    return any(map(is_row, ast.parse(source_of(path), str(path)).body))


class WholeScript(UserFile):
    """Its imports are done by the first call, which is not timed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.case = re.sub(r"[^\w.-]", "_", path.name)
        self.code = compile(source_of(path), str(path), "exec")
        enter_folder_of(path)
        body = ast.parse(source_of(path)).body
        if all(isinstance(each, (ast.Import, ast.ImportFrom, ast.FunctionDef)) for each in body):
            self.warning = (
                f"{path.name} has no bench_ function and calls nothing, so its row times only its "
                "definitions; name a function bench_NAME"
            )

    def run(self) -> None:
        sys.argv = [str(self.path)]
        try:
            exec(self.code, {"__name__": "__main__", "__file__": str(self.path)})
        except SystemExit as end:
            if end.code:
                raise RuntimeError(f"it exited with {end.code}").with_traceback(
                    end.__traceback__
                ) from None

    def rows(self) -> list[ListedRow]:
        code = neighbours_source(self.path)
        code += f"code = compile({source_literal(self.path)}, {self.path.name!r}, 'exec')\n"
        code += "import contextlib\ndef call():\n"
        code += "    with contextlib.suppress(SystemExit):\n"
        code += f"        exec(code, {{'__name__': '__main__', '__file__': {self.path.name!r}}})\n"
        return [ListedRow(self.case, code)]

    def prepare(self, case: str, in_parts: bool) -> OwnProgram | None:
        return OwnProgram(self.run) if case == self.case else None


def checksums_of(call: Any) -> dict[str, int]:
    """Gives one for each array or tensor that the callable names, or was given as a partial."""
    values = {f"argument {i + 1}": each for i, each in enumerate(getattr(call, "args", ()))}
    with contextlib.suppress(TypeError, ValueError):
        named = inspect.getclosurevars(call)
        values.update({**named.globals, **named.nonlocals})
    if inspect.isbuiltin(call):  # a method such as x.sort
        values["its array"] = call.__self__
    checksums = {}
    for name, value in values.items():
        with contextlib.suppress(Exception):  # it is no array
            array = value.detach().cpu().numpy() if hasattr(value, "detach") else value
            checksums[name] = zlib.crc32(array.tobytes())
    return checksums


class FunctionProgram(OwnProgram):
    def __init__(self, call: Callable[[], Any]) -> None:
        super().__init__(call)
        self.checksums = checksums_of(call)

    def results(self, kind: str) -> list[Result]:
        after = checksums_of(self.call)
        if changed := [
            name for name, before in self.checksums.items() if after.get(name) != before
        ]:
            self.caveat = (
                f"the call changes {', '.join(changed)}; if that is an input, the timed calls get "
                "other values than the first, so have the call work on a copy"
            )
        return super().results(kind)


class Script(UserFile):
    def __init__(self, path: Path) -> None:
        self.path = path
        module, variable = load_module(path), variable_for(path)
        self.preamble = preamble_of(path)
        self.makers: dict[str, tuple[Callable[[], OwnProgram], str]] = {}
        for name, function in vars(module).items():
            if name.startswith("bench_") and name != "bench_" and callable(function):
                make = functools.partial(self.prepare_function, name, function)
                self.makers[name.removeprefix("bench_")] = make, f"call = {variable}.{name}()\n"
        for benchmark in asv.benchmarks_of(module):
            set_up = functools.partial(asv.AsvProgram, benchmark)
            self.makers[benchmark.case] = set_up, benchmark.reproducer(variable)

    def prepare_function(self, name: str, function: Any) -> OwnProgram:
        code = getattr(inspect.unwrap(function), "__code__", None)
        place = self.path.name + (f":{code.co_firstlineno}" if code else "")
        remedy = "have it prepare its inputs, and end with a line such as `return lambda: f(x)`"
        try:
            inspect.signature(function).bind()
        except TypeError:
            raise WordedError(f"{place}: {name} takes arguments; {remedy}") from None
        call = function()
        if not callable(call):
            kind = type(call).__name__
            raise WordedError(f"{place}: {name} returns {kind}, no callable; {remedy}")
        return FunctionProgram(call)

    def rows(self) -> list[ListedRow]:
        if not self.makers:
            raise WordedError(
                f"{self.path.name} has no bench_ function or asv benchmark once it is loaded; "
                "define them at its top level"
            )
        return [ListedRow(case, code) for case, (_, code) in self.makers.items()]

    def prepare(self, case: str, in_parts: bool) -> OwnProgram | None:
        if case not in self.makers:
            return None
        seed_generators()
        return self.makers[case][0]()


def load_script(path: Path) -> UserFile:
    return Script(path) if defines_rows(path) else WholeScript(path)
