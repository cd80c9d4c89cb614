"""Finds and runs the timing benchmarks of a file that was written for airspeed velocity."""

from __future__ import annotations

import functools
import inspect
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from .clock import Clock
from .messages import UnsupportedError, WordedError
from .own_program import OwnProgram
from .results import Result

TIMED_NAME = re.compile("time_|Time[A-Z_].")
MOST_COMBINATIONS = 100_000


def attribute(sources: list[Any], name: str, default: Any = None) -> Any:
    return next((getattr(each, name) for each in sources if hasattr(each, name)), default)


def spelling_of(value: Any) -> str:
    """It must be the same in every process and version, which a repr is not."""
    if isinstance(value, (list, tuple)):
        return "x".join(map(spelling_of, value)) or "empty"
    text = value.__name__ if callable(value) and hasattr(value, "__name__") else str(value)
    return re.sub(r"[^\w.+/-]+", "_", re.sub(r" at 0x\w+", "", text)).strip("_")[:60] or "_"


@dataclass
class Benchmark:
    module: ModuleType
    owner: type | None
    name: str
    case: str
    indices: tuple[int, ...]
    values: tuple[Any, ...]
    has_one_axis: bool  # and so its `params` is the list of that axis's values

    def reproducer(self, variable: str) -> str:
        owner = f"{variable}.{self.owner.__name__}()" if self.owner else variable
        axes = "[params]" if self.has_one_axis else "params"
        return (
            f"owner = {owner}\ntimed = owner.{self.name}\n"
            'params = list(getattr(timed, "params", getattr(owner, "params", [])))\n'
            f"values = [list(axis)[i] for axis, i in zip({axes}, {self.indices})]\n"
            'if hasattr(owner, "setup_cache") and (cache := owner.setup_cache()) is not None:\n'
            "    values.insert(0, cache)\n"
            f"for source in dict.fromkeys([{variable}, owner, timed]):\n"
            '    getattr(source, "setup", lambda *values: None)(*values)\n'
            "call = lambda: timed(*values)\n"
        )


def combinations(module: ModuleType, owner: type | None, name: str) -> Iterator[Benchmark]:
    holder = owner() if owner else module
    sources = [getattr(holder, name), holder, module]
    params = list(attribute(sources, "params", []))
    has_one_axis = bool(params) and not isinstance(params[0], (list, tuple))
    axes = [list(axis) for axis in ([params] if has_one_axis else params)]
    names = list(map(spelling_of, attribute(sources, "param_names", [])))
    names += [f"param{number + 1}" for number in range(len(names), len(axes))]
    op = f"{owner.__name__}.{name}" if owner else name
    seen: Counter[str] = Counter()
    for count, indices in enumerate(itertools.product(*(range(len(axis)) for axis in axes))):
        if count == MOST_COMBINATIONS:
            raise WordedError(f"{op} has over 100,000 combinations of its params; give fewer")
        values = tuple(axes[axis][index] for axis, index in enumerate(indices))
        words = [f"{names[axis]}={spelling_of(value)}" for axis, value in enumerate(values)]
        case = f"{op}:{','.join(words)}" if words else op
        seen[case] += 1
        case += f"_{seen[case]}" if seen[case] > 1 else ""
        yield Benchmark(module, owner, name, case, indices, values, has_one_axis)


def benchmarks_of(module: ModuleType) -> Iterator[Benchmark]:
    for name, member in list(vars(module).items()):
        if name.startswith("_") or getattr(member, "__module__", None) != module.__name__:
            continue
        if inspect.isclass(member) and not inspect.isabstract(member):
            for method in filter(TIMED_NAME.match, dir(member)):
                if callable(getattr(member, method)):
                    yield from combinations(module, member, method)
        elif inspect.isfunction(member) and TIMED_NAME.match(name):
            yield from combinations(module, None, name)


class AsvProgram(OwnProgram):
    def __init__(self, benchmark: Benchmark) -> None:
        holder = benchmark.owner() if benchmark.owner else benchmark.module
        function = getattr(holder, benchmark.name)
        self.sources = [function, *([holder] if benchmark.owner else []), benchmark.module]
        self.values = benchmark.values
        if self.values in getattr(function, "skip_params", []) or getattr(
            function, "skip_benchmark", False
        ):
            raise UnsupportedError("the benchmark is marked to be skipped")
        make_cache = attribute(self.sources, "setup_cache")
        if make_cache and (cache := make_cache()) is not None:
            self.values = (cache, *self.values)
        # With `number = 1` a benchmark says that each call uses up what setup made.
        self.sets_up_each_call = attribute(self.sources, "number") == 1
        self.set_up()
        super().__init__(functools.partial(function, *self.values))

    def call_each(self, name: str, sources: list[Any]) -> None:
        for source in sources:
            if callable(method := getattr(source, name, None)):
                takes_values = bool(inspect.signature(method).parameters)
                method(*(self.values if takes_values else ()))

    def set_up(self) -> None:
        try:
            self.call_each("setup", self.sources[::-1])
        except NotImplementedError as skip:
            raise UnsupportedError(f"its setup skips it {skip}".strip()) from None

    def time_calls_ns(self, calls: int, clock: Clock) -> int:
        if not self.sets_up_each_call:
            return super().time_calls_ns(calls, clock)
        total_ns = 0
        for _ in range(calls):
            total_ns += super().time_calls_ns(1, clock)
            self.close()
            self.set_up()
        return total_ns

    def results(self, kind: str) -> list[Result]:
        """asv ignores what a benchmark returns."""
        return []

    def close(self) -> None:
        self.call_each("teardown", self.sources)
