"""With torch.utils.benchmark."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional
from torch.utils.benchmark import Timer

from workloads import ROW_S, SHAPES, values

MEAN, VARIANCE = torch.zeros(3), torch.ones(3)
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "BatchNorm": lambda x, gamma, beta: functional.batch_norm(x, MEAN, VARIANCE, gamma, beta, True),
    "Pooling": lambda x: functional.max_pool2d(x, 3, 2),
    "FullyConnected": functional.linear,
    "dot": torch.mm,
    "batch_dot": torch.bmm,
    "broadcast_mul": torch.mul,
    "log_softmax": lambda x: functional.log_softmax(x, -1),
}


def timer_ns(call: Callable[[], Any]) -> float:
    timer = Timer("call()", globals={"call": call}, num_threads=torch.get_num_threads())
    return float(1e9 * timer.blocked_autorange(min_run_time=ROW_S).median)


def timer_of(op: str, is_backward: bool) -> Callable[[], float]:
    inputs = [torch.tensor(values(shape), requires_grad=is_backward) for shape in SHAPES[op]]
    if not is_backward:
        return lambda: timer_ns(lambda: FUNCTIONS[op](*inputs))
    output = FUNCTIONS[op](*inputs)
    incoming = torch.tensor(values(output.shape))
    return lambda: timer_ns(
        lambda: torch.autograd.grad(output, inputs, incoming, retain_graph=True)
    )
