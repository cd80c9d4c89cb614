"""Lets opdiff take turns with a library's own timer: own_worker.py BACKEND LIBRARY FOLDER

The machine's speed drifts by more than 10% within seconds, so the two must be interleaved. Of a
request this takes only the operator and the pass. The tensors, the warm-up and the clock are the
script's own, and opdiff's outputs stay unwritten.
"""

import importlib
import socket
import sys
from collections.abc import Callable
from typing import Any


def load_script() -> Any:
    return importlib.import_module(f"time_{sys.argv[1]}")


class OwnTimer:
    def __init__(self, op: str, is_backward: bool) -> None:
        self.read_ns: Callable[[], float] = load_script().timer_of(op, is_backward)
        self.last_ns = 0.0

    def times(self, request: dict[str, str]) -> str:
        if "stopped" in request:
            # opdiff's side is timed in slices. This keeps it company, but its clock knows nothing
            # of the stops, so the reading is that of the warm-up just before.
            self.read_ns()
        else:
            self.last_ns = self.read_ns()
        batch_ns = round(self.last_ns * int(request["calls"]))
        return "times" + f" ns={batch_ns}" * int(request["batches"])


def main() -> None:
    # opdiff plans its batches by how slowly the workers start, so this starts as its partner does.
    if sys.argv[1] in ("torch", "tensorflow", "paddle"):
        load_script()
    with socket.socket(fileno=3) as channel, channel.makefile() as lines:
        channel.sendall(b"hello protocol=1\n")
        for line in lines:
            verb, *words = line.split()
            fields = dict(word.split("=", 1) for word in words)
            if verb == "call":
                timer = OwnTimer(fields["case"].split(":")[0], fields["pass"] == "backward")
            elif verb == "time":
                channel.sendall(f"{timer.times(fields)}\n".encode())
            elif verb != "tensor":
                channel.sendall(b"ready sliceable=1\n" if verb == "prepare" else b"done\n")


if __name__ == "__main__":
    main()
