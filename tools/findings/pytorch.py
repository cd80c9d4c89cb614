"""The findings in PyTorch of docs/findings.md, through PyTorch alone."""

import statistics
import timeit
from collections.abc import Callable

import torch


def print_time(finding: str, call: Callable[[], object]) -> None:
    calls = max(1, round(0.003 / min(timeit.repeat(call, number=1, repeat=5))))
    batch_s = statistics.median(timeit.repeat(call, number=calls, repeat=15))
    print(f"{finding}, us\t{1e6 * batch_s / calls:.1f}")


def gradient_of(result: torch.Tensor, *inputs: torch.Tensor) -> Callable[[], object]:
    ones = torch.ones_like(result)
    return lambda: torch.autograd.grad(result, inputs, ones, retain_graph=True)


def time_slowdowns() -> None:
    x = torch.randn(256, 256)
    print_time("sinh of 256x256", x.sinh)
    print_time("cosh of 256x256", x.cosh)

    a, b = (torch.randn(32, 64, requires_grad=True) for _ in range(2))
    print_time("gradient of clamp of 32x64", gradient_of(torch.clamp(a, b), a, b))
    print_time("gradient of ldexp of 32x64", gradient_of(torch.ldexp(a, b), a, b))

    one = torch.randn(1)
    print_time("repeat of one element", lambda: one.repeat(5))

    plain, transposed = torch.randn(8, 16, 32), torch.randn(8, 32, 16).mT
    print_time("logical_or with a transposed operand", lambda: transposed.logical_or(plain))
    print_time("inverse of 256x256", x.inverse)

    images = torch.randn(16, 9, 24, 32)
    print_time(
        "bilinear downsampling with antialiasing",
        lambda: torch.nn.functional.interpolate(images, (8, 3), mode="bilinear", antialias=True),
    )


def show_wrong_results() -> None:
    tie = torch.ones(1, requires_grad=True)
    torch.clamp_min(tie, torch.ones(1)).backward()
    print(f"gradient of clamp_min at a tie\t{torch.as_tensor(tie.grad).item()}")

    images = 1000 + torch.randn(10, 7, 2, 7)
    exact = torch.group_norm(images.double(), 1)
    for layout in (torch.contiguous_format, torch.channels_last):
        error = (torch.group_norm(images.contiguous(memory_format=layout), 1) - exact).abs().max()
        print(f"largest error of GroupNorm at a mean of 1,000, in {layout}\t{error:.2g}")


if __name__ == "__main__":
    torch.manual_seed(0)
    time_slowdowns()
    show_wrong_results()
