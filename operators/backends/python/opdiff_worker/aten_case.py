"""Binds a case such as aten.sinh:self=512x512 to an ATen schema, and spells a call as a case."""

import difflib
import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch

from .aten_domains import usual_type, with_values
from .aten_tensors import TensorSpec, parse_type
from .aten_values import kinds_of, parse_value, value_source, value_text
from .messages import UnsupportedError, WordedError
from .torch_gpu import current_gpu

# opdiff's axes, with their defaults first. An argument of the same name outranks an axis.
AXES = {
    "precision": ("f32", "tf32", "f64", "bf16", "f16"),
    "memory_format": ("plain", "channels_last", "library"),
    "threads": (),
    "mode": ("training", "inference"),
    "init": ("normal", "uniform"),
}
# A suite may be a stranger's, so no case may reach outside the process.
OUTSIDE_OPERATORS = re.compile(r".*(file|socket|print|save|load|warn|rpc|debug).*")
OUTSIDE_ARGUMENTS = re.compile(r".*(file|path|url|host|address|group_name).*")
# Without a value, these arguments mean the same. So does any device, since that is the build's.
IMPLIED = {"layout": torch.strided, "pin_memory": False}
LONGEST_CASE = 4096


@dataclass(frozen=True)
class AtenCase:
    name: str  # without "aten."
    overload: Any
    given: dict[str, Any]  # in the schema's order, and without defaults
    axes: dict[str, str]

    def precision(self) -> Any:
        return parse_type(self.axes.get("precision", "f32").replace("tf32", "f32"))

    def allows_tf32(self) -> bool:
        return self.axes.get("precision") == "tf32"

    def map_tensors(self, function: Callable[[TensorSpec, str], Any]) -> dict[str, Any]:
        """Gives the arguments, with each tensor replaced by function(its spec, its place)."""

        def convert(value: Any, name: str, position: int | None = None) -> Any:
            if isinstance(value, list):
                return [convert(each, name, index) for index, each in enumerate(value)]
            if not isinstance(value, TensorSpec):
                return value
            spec = with_values(value, self.name, name, self.given, position)
            if self.axes.get("init") == "uniform" and not spec.values:
                spec = replace(spec, values="0..1")
            if self.axes.get("memory_format") == "channels_last" and len(spec.shape) in (4, 5):
                spec = replace(spec, layout=spec.layout or "channels_last")
            return function(spec, name if position is None else f"{name}{position}")

        return {name: convert(value, name) for name, value in self.given.items()}

    def split(self, values: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """Gives the positional and the named arguments of a call."""
        positional: list[Any] = []
        named: dict[str, Any] = {}
        has_gap = False
        for argument in self.overload._schema.arguments:
            if argument.name not in values and argument.has_default_value():
                has_gap = True
            elif argument.kwarg_only or has_gap:
                named[argument.name] = values.get(argument.name)
            else:
                positional.append(values.get(argument.name))
        # An operator that makes a tensor from nothing must be told where.
        arguments = self.overload._schema.arguments
        if (gpu := current_gpu()) and any(a.name == "device" and a.kwarg_only for a in arguments):
            named["device"] = gpu.device
        return positional, named

    def text(self) -> str:
        words = argument_words(self.name, self.overload, self.given, self.precision())
        axes = [f"{name}={self.axes[name]}" for name in AXES if name in self.axes]
        return case_text(f"aten.{self.name}", words + overload_words(self.overload, words) + axes)

    def source(self) -> str:
        """Python that defines call()."""
        values = self.map_tensors(lambda spec, _place: spec)
        positional, named = self.split(values)
        switches = "torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32"
        return (
            "import torch\ntorch.manual_seed(0)\n"
            + (f"{switches} = {self.allows_tf32()}\n" if current_gpu() else "")
            + "args = [\n"
            + "".join(f"    {value_source(each)},\n" for each in positional)
            + "]\nkwargs = {"
            + ", ".join(f"{name!r}: {value_source(each)}" for name, each in named.items())
            + f"}}\ncall = lambda: torch.ops.{self.overload}(*args, **kwargs)\n"
        )


def case_text(op: str, words: list[str]) -> str:
    return f"{op}:{','.join(words)}" if words else op


def touches_outside(schema: Any) -> bool:
    return bool(OUTSIDE_OPERATORS.fullmatch(schema.name)) or any(
        OUTSIDE_ARGUMENTS.fullmatch(each.name) and kinds_of(each.real_type)[-1] == "StringType"
        for each in schema.arguments
    )


@functools.cache
def dispatched_names() -> set[str]:
    return {each.split(".")[0] for each in torch._C._dispatch_get_all_op_names()}


@functools.cache
def overloads_of(name: str) -> list[Any]:
    """The usual one comes first. TorchScript's own operators and named tensors are left out."""
    known = dispatched_names()
    if f"aten::{name}" not in known:
        names = [each.removeprefix("aten::") for each in known if each.startswith("aten::")]
        nearest = difflib.get_close_matches(name.lower(), names, 1)
        advice = f"; did you mean 'aten.{nearest[0]}'?" if nearest else ""
        raise UnsupportedError(f"torch {torch.__version__} has no operator aten.{name}{advice}")
    packet = getattr(torch.ops.aten, name)
    overloads = [getattr(packet, each) for each in packet.overloads() if "name" not in each.lower()]
    overloads = [each for each in overloads if torch._C._dispatch_has_kernel(each.name())]
    if not overloads or any(touches_outside(each._schema) for each in overloads):
        raise WordedError(f"a case cannot name aten.{name}, which may reach outside the process")

    def rank(overload: Any) -> tuple[Any, ...]:
        schema = overload._schema
        takes_tensor = any(
            kinds_of(each.real_type)[-1] == "TensorType" for each in schema.arguments[:1]
        )
        is_usual = schema.overload_name in ("", "Tensor")
        return not takes_tensor, not is_usual, schema.overload_name

    return sorted(overloads, key=rank)


def is_default(argument: Any, value: Any) -> bool:
    if isinstance(value, torch.Tensor | TensorSpec):
        return False
    default = argument.default_value if argument.has_default_value() else None
    is_optional = kinds_of(argument.real_type)[0] == "OptionalType"
    if is_optional and default is None:
        is_implied = argument.name in IMPLIED and value == IMPLIED[argument.name]
        return value is None or is_implied or isinstance(value, torch.device)
    if isinstance(value, list | tuple):
        value = list(value) if all(isinstance(each, int | float) for each in value) else "other"
    return argument.has_default_value() and bool(value == default)


def argument_words(name: str, overload: Any, values: dict[str, Any], precision: Any) -> list[str]:
    return [
        f"{each.name}="
        + value_text(
            values[each.name], kinds_of(each.real_type), usual_type(name, each.name, precision)
        )
        for each in overload._schema.arguments
        if each.name in values and not is_default(each, values[each.name])
    ]


def overload_words(overload: Any, words: list[str]) -> list[str]:
    """An overload is named only where the arguments would lead to another."""
    schema = overload._schema
    try:
        params = dict(word.partition("=")[::2] for word in words)
        if bind(schema.name.removeprefix("aten::"), params).overload is overload:
            return []
    except (WordedError, UnsupportedError):
        pass
    return [f"overload={schema.overload_name or 'default'}"]


def read_axes(params: dict[str, str]) -> dict[str, str]:
    axes = {}
    for name, typed in params.items():
        value = typed.lower().replace("-", "_")
        if not (value in AXES[name] or (name == "threads" and value.isdecimal() and int(value))):
            choices = ", ".join(AXES[name]) or "a whole number above 0"
            raise ValueError(f"{name}: unknown value '{typed}'; write {choices}")
        if (value,) != AXES[name][:1]:
            axes[name] = value
    return axes


def bind_overload(name: str, overload: Any, params: dict[str, str]) -> AtenCase:
    arguments = {each.name.lower(): each for each in overload._schema.arguments}
    texts = {key: text for key, text in params.items() if key.lower() in arguments}
    others = {key.lower(): text for key, text in params.items() if key not in texts}
    if unknown := [key for key in others if key not in AXES]:
        raise LookupError(f"it has no argument '{unknown[0]}'")
    texts = {key.lower(): text for key, text in texts.items()}
    case = AtenCase(name, overload, {}, read_axes(others))
    for key, argument in arguments.items():
        kinds = kinds_of(argument.real_type)
        if key not in texts:
            if not argument.has_default_value() and kinds[0] != "OptionalType":
                raise LookupError(f"it needs {argument.name}")
            continue
        try:
            value = parse_value(texts[key], kinds, usual_type(name, key, case.precision()))
        except ValueError as error:
            raise ValueError(f"{argument.name}: {error}") from None
        if not is_default(argument, value):
            case.given[argument.name] = value
    return case


def bind(name: str, params: dict[str, str]) -> AtenCase:
    name, _, wanted = name.partition(".")
    params = dict(params)
    wanted = params.pop("overload", wanted)
    overloads = overloads_of(name)
    chosen = [each for each in overloads if wanted in ("", each._overloadname)]
    faults: list[Exception] = []
    for overload in chosen:
        try:
            return bind_overload(name, overload, params)
        except (LookupError, ValueError) as fault:
            faults.append(fault)
    if bad_value := next((each for each in faults if isinstance(each, ValueError)), None):
        raise WordedError(str(bad_value))
    schemas = [str(each._schema).split(" -> ")[0].replace("::", ".") for each in overloads]
    cause = faults[0] if faults else f"it has no overload '{wanted}'"
    usual = [each for each in schemas if "(a!) out" not in each] or schemas
    raise WordedError(f"{cause}; its schema is {' or '.join(usual[:4])}")


def parse_case(text: str) -> AtenCase:
    """Raises WordedError for a bad case, and UnsupportedError for an operator that is not here."""
    op, _, assignments = text.partition(":")
    words = [each for each in re.split(r",(?![^][()]*[])])", assignments) if each.strip()]
    params = {name.strip(): value.strip() for name, _, value in (w.partition("=") for w in words)}
    if len(params) < len(words):
        raise WordedError("an argument is given twice; keep one")
    return bind(op[len("aten.") :], params)


def case_of_call(overload: Any, args: Any, kwargs: dict[str, Any]) -> str:
    """The call may be of any namespace, though only ATen's can be run as a case."""
    schema = overload._schema
    values = dict(zip((each.name for each in schema.arguments), args, strict=False)) | kwargs
    namespace, name = schema.name.split("::")
    words = argument_words(name, overload, values, torch.float32)
    if namespace == "aten":
        words += overload_words(overload, words)
    return case_text(f"{namespace}.{name}", words)[:LONGEST_CASE]
