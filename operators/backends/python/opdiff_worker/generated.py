"""Names the libraries that torch.compile has made, whose only function is always called kernel."""

from __future__ import annotations

import re
import sys

from .messages import Message

# Inductor numbers its graphs and kernels, and the numbers shift between versions.
FUSED_KERNEL = re.compile(r"(?:graph_\d+_)?((?:cpp|triton)_\w+?)(?:_\d+)?")


def generated_messages() -> list[Message]:
    cache = getattr(sys.modules.get("torch._inductor.codecache"), "PyCodeCache", None)
    lines = []
    for module in getattr(cache, "modules", []):
        for name, value in vars(module).items():
            file = getattr(getattr(value, "__self__", None), "__file__", None)
            if file and (fused := FUSED_KERNEL.fullmatch(name)):
                lines.append(
                    Message("generated", [("file", file), ("name", f"inductor.{fused[1]}")])
                )
    return [*lines, Message("done")]
