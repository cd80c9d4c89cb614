#!/usr/bin/env python3
"""A worker that lists a model with set times. $SINH_NS is that of one of its calls."""

import os
import socket

PARTS = {
    "aten.sinh:self=8x1536": (6, int(os.environ.get("SINH_NS", "100000"))),
    "aten.addmm:self=4,mat1=8x4,mat2=4x4/t": (24, 200_000),
    "aten.view:self=8x4,size=32": (30, int(os.environ.get("VIEW_NS", "100"))),
    **({"aten.clone:self=4": (1, 1000)} if "CLONES" in os.environ else {}),
}
WHOLE_NS = 600_000 + sum(calls * ns for calls, ns in PARTS.values())

connection = socket.socket(fileno=3)
requests, channel = connection.makefile("r"), connection.makefile("w")
print("hello protocol=1 lists=1 own_tensors=1", file=channel, flush=True)
batches = []
for line in requests:
    verb, *words = line.split()
    fields = dict(word.partition("=")[::2] for word in words)
    replies = {"call": [], "prepare": ["ready"]}.get(verb, ["done"])
    if verb == "prepare":
        batches = []
    elif verb == "list":
        replies = [f"row case=model:name=net role=model ns={WHOLE_NS} with_parts=1"]
        callers = "encoder.layer.*.intermediate"
        for case, (calls, ns) in PARTS.items():
            replies.append(f"row case={case} role=call calls={calls} ns={ns} callers={callers}")
        replies.append("listed")
    elif verb == "time":
        counts = [int(fields["calls"])] * int(fields["batches"])
        batches += counts
        replies = ["times" + "".join(f" ns={count * WHOLE_NS}" for count in counts)]
    elif verb == "parts":
        replies[:0] = [
            f"part case={case}" + "".join(f" ns={count * calls * ns}" for count in batches)
            for case, (calls, ns) in PARTS.items()
        ]
    print(*(f"{reply}\n" for reply in replies), sep="", end="", file=channel, flush=True)
