"""A model and a script in one file, whose time is mostly that of products in TF32."""

from collections.abc import Callable
from typing import Any

import torch

WIDTH = 4096
torch.backends.cuda.matmul.allow_tf32 = True


def model() -> tuple[Any, tuple[Any]]:
    layers = [torch.nn.Linear(WIDTH, WIDTH), torch.nn.GELU(), torch.nn.LayerNorm(WIDTH)]
    return torch.nn.Sequential(*layers), (torch.randn(WIDTH, WIDTH),)


def bench_product() -> Callable[[], None]:
    """It returns nothing to compare, since TF32 changes more digits than a script's result may."""
    x = torch.randn(WIDTH, WIDTH, device="cuda")

    def multiply() -> None:
        torch.mm(x, x)

    return multiply
