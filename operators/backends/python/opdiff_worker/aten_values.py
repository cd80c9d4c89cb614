"""How an ATen case spells the value of each kind of argument that a schema can have."""

import re
from typing import Any
from urllib.parse import quote, unquote

import torch

from .aten_tensors import TensorSpec, parse_tensor, parse_type, spec_of, type_text

BOOLEANS = {"true": True, "false": False}
WHOLE_KINDS = ("IntType", "SymIntType")
# What a model passes but no case can make, such as a sparse tensor or packed weights.
OPAQUE = "opaque"


def kinds_of(schema_type: Any) -> list[str]:
    """The outermost first, such as OptionalType, ListType and TensorType."""
    kind = str(schema_type.kind())
    has_element = kind in ("OptionalType", "ListType")
    return [kind, *kinds_of(schema_type.getElementType())] if has_element else [kind]


def parse_number(text: str) -> Any:
    if text.lower() in BOOLEANS:
        return BOOLEANS[text.lower()]
    for kind in (int, float, complex):
        try:
            return kind(text)
        except ValueError:
            continue
    raise ValueError(f"'{text}' is no number; write one such as 2 or 0.5")


def parse_named(text: str, kind: type, examples: str) -> Any:
    value = vars(torch).get(text.lower())
    if not isinstance(value, kind):
        raise ValueError(f"'{text}' is not known; write {examples}")
    return value


def parse_single(text: str, kind: str, usual_type: Any) -> Any:
    if kind == "TensorType":
        if re.fullmatch(r"(?i)[-\d.e+j]*[-.ej][-\d.e+j]*|-?inf|nan|true|false|.*/scalar", text):
            return parse_number(text.removesuffix("/scalar"))
        return parse_tensor(text, usual_type)
    if kind in (*WHOLE_KINDS, "BoolType", "SymBoolType", "FloatType"):
        number = parse_number(text)
        if kind == "FloatType" and not isinstance(number, complex):
            return float(number)
        if kind in WHOLE_KINDS and isinstance(number, int):
            return int(number)
        if kind not in WHOLE_KINDS and number in (0, 1):
            return bool(number)
        raise ValueError(f"'{text}' is no {kind.removeprefix('Sym').removesuffix('Type').lower()}")
    if kind in ("NumberType", "ComplexType"):
        return parse_number(text)
    if kind == "StringType":
        return "" if text == "empty" else unquote(text)
    if kind == "ScalarTypeType":
        return parse_type(text.lower())
    if kind == "LayoutType":
        return parse_named(text, torch.layout, "strided")
    if kind == "MemoryFormatType":
        return parse_named(text, torch.memory_format, "contiguous_format or channels_last")
    if kind == "DeviceObjType" and text == "cpu":
        return torch.device("cpu")
    raise ValueError(f"a case cannot give it '{text}'; leave it out")


def parse_value(text: str, kinds: list[str], usual_type: Any) -> Any:
    """A tensor comes as a TensorSpec. Raises ValueError."""
    if text == OPAQUE:
        raise ValueError("only the model can make this value; time the row with --model")
    if kinds[0] == "OptionalType":
        return None if text.lower() == "none" else parse_value(text, kinds[1:], usual_type)
    if kinds[0] != "ListType":
        return parse_single(text, kinds[0], usual_type)
    if kinds[-1] in WHOLE_KINDS:
        text = re.sub("[x,]", "+", re.sub(r"[][() ]", "", text))
    members = [] if text in ("empty", "") else text.split("+")
    return [parse_value(each, kinds[1:], usual_type) for each in members]


def value_text(value: Any, kinds: list[str], usual_type: Any) -> str:
    if value is None:
        return "none"
    if isinstance(value, list | tuple):
        separator = "x" if kinds[-1] in WHOLE_KINDS else "+"
        return separator.join(value_text(each, kinds, usual_type) for each in value) or "empty"
    if isinstance(value, torch.Tensor):
        try:
            value = spec_of(value)
        except (ValueError, RuntimeError):
            return OPAQUE
    if isinstance(value, TensorSpec):
        return value.text(usual_type)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value}/scalar" if kinds[-1] == "TensorType" else str(value)
    if isinstance(value, float | complex):
        return repr(value).strip("()").replace("e+", "e")
    if isinstance(value, str):
        # A bare "none" would be no string in an argument that is optional.
        is_word = value == "empty" or (value.lower() == "none" and kinds[0] == "OptionalType")
        return f"%{ord(value[0]):02X}{value[1:]}" if is_word else quote(value, safe="") or "empty"
    if isinstance(value, torch.dtype):
        return type_text(value)
    if isinstance(value, torch.layout | torch.memory_format | torch.device):
        return str(value).removeprefix("torch.")
    return OPAQUE


def value_source(value: Any) -> str:
    """Python for the value."""
    if isinstance(value, list):
        return f"[{', '.join(map(value_source, value))}]"
    if isinstance(value, TensorSpec):
        return value.source()
    if isinstance(value, float) and value - value != 0:
        return f"float('{value}')"
    return repr(str(value)) if isinstance(value, torch.device) else repr(value)
