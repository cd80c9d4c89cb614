"""The messages of docs/protocol.md."""

import os
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote

VERSION = 1
CHANNEL_FD, INPUTS_FD, OUTPUTS_FD, LIFELINE_FD = 3, 4, 5, 6


class UnsupportedError(Exception):
    """What the build cannot do. Any other exception marks the row as failed."""


class WordedError(Exception):
    """A fault whose text already names its place, its cause and the remedy."""


@dataclass
class Message:
    verb: str
    fields: list[tuple[str, Any]] = field(default_factory=list)

    def every(self, name: str) -> list[str]:
        return [value for key, value in self.fields if key == name]

    def __getitem__(self, name: str) -> str:
        return self.every(name)[0]


def encode(message: Message) -> bytes:
    words = [f"{name}={quote(os.fsencode(str(value)))}" for name, value in message.fields]
    return " ".join([message.verb, *words]).encode() + b"\n"


def decode(line: bytes) -> Message:
    verb, *words = line.decode().split()
    return Message(
        verb, [(name, unquote(value)) for name, _, value in (word.partition("=") for word in words)]
    )
