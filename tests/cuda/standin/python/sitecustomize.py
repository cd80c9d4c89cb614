"""A stand-in for PyTorch's GPU, which computes on the CPU. Python loads it from PYTHONPATH.

A tensor is on the GPU if its storage is marked so, and a call must not mix the two kinds. Each call
that is no view queues a kernel of STANDIN_KERNEL_NS on a made-up stream, and returns at once.
STANDIN_SLOW names an operator whose kernel takes three times as long. Each hold of the stream is
written to the file STANDIN_HOLDS.
"""

import contextlib
import os
import time
from types import SimpleNamespace

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten

KERNEL_NS = int(os.environ.get("STANDIN_KERNEL_NS", "2000000"))
GPU = torch.device("cuda", 0)
stream = SimpleNamespace(busy_until_ns=0, events=None, ranges=[], peak_bytes=0)


def tensors_in(value):
    return [each for each in tree_flatten(value)[0] if isinstance(each, torch.Tensor)]


def is_on_gpu(tensor):
    return tensor.layout == torch.strided and hasattr(tensor.untyped_storage(), "is_on_gpu")


def marked(value):
    for tensor in tensors_in(value):
        tensor.untyped_storage().is_on_gpu = True
    return value


def queue(ns):
    stream.busy_until_ns = max(stream.busy_until_ns, time.perf_counter_ns()) + ns
    return stream.busy_until_ns


def wait_until(ns):
    while time.perf_counter_ns() < ns:
        pass


def synchronize():
    wait_until(stream.busy_until_ns)


def launch(name, output):
    ns = KERNEL_NS * (3 if name == os.environ.get("STANDIN_SLOW") else 1)
    queue(ns)
    stream.peak_bytes = max([stream.peak_bytes, *(each.nbytes for each in tensors_in(output))])
    if stream.events is not None:
        kind = torch.autograd.DeviceType.CUDA
        kernel = f"void at::native::{name}_kernel<float>(int)"
        stream.events.append(
            SimpleNamespace(name=kernel, device_type=kind, device_time_total=ns / 1000)
        )
        for each in stream.ranges:
            each.device_time_total += ns / 1000


class Kernels(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls):
        return False

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        inputs = tensors_in([args, kwargs])
        makes_on_gpu = getattr(kwargs.get("device"), "type", "") == "cuda"
        if makes_on_gpu:
            kwargs["device"] = torch.device("cpu")
        output = func(*args, **kwargs)
        if func.is_view or not (makes_on_gpu or any(map(is_on_gpu, inputs))):
            return output
        name = func._schema.name.partition("::")[2]
        if name != "copy_" and any(each.dim() and not is_on_gpu(each) for each in inputs):
            raise RuntimeError(f"Expected all tensors of {name} to be on the same device")
        launch(name, output)
        if name == "_local_scalar_dense":
            synchronize()
        return marked(output)


def moved(tensor, to_gpu):
    if is_on_gpu(tensor) == to_gpu:
        return tensor
    synchronize()
    with torch.utils._python_dispatch._disable_current_modes():
        copy = tensor.clone()
    return marked(copy) if to_gpu else copy


class Places(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if func == torch.Tensor.device.__get__ and is_on_gpu(args[0]):
            return GPU
        if func is torch.Tensor.numpy and is_on_gpu(args[0]):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        if func in (torch.Tensor.cuda, torch.Tensor.cpu):
            return moved(args[0], func is torch.Tensor.cuda)
        if func is torch.Tensor.to:
            options = {name: value for name, value in kwargs.items() if name != "copy"}
            device, dtype, *_ = torch._C._nn._parse_to(*args[1:], **options)
            tensor = moved(args[0], device.type == "cuda") if device else args[0]
            return func(tensor, dtype or tensor.dtype, copy=kwargs.get("copy", False))
        if str(kwargs.get("device")).startswith("cuda"):
            output = marked(func(*args, **kwargs | {"device": torch.device("cpu")}))
            launch("make", output)
            return output
        return func(*args, **kwargs)


class Event:
    def __init__(self, enable_timing):
        self.at_ns = None

    def record(self):
        self.at_ns = queue(0)

    def query(self):
        return time.perf_counter_ns() >= self.at_ns

    def synchronize(self):
        wait_until(self.at_ns)

    def elapsed_time(self, end):
        if not end.query():
            raise RuntimeError("CUDA error: device not ready")
        return (end.at_ns - self.at_ns) / 1e6


def sleep(cycles):
    queue(cycles // 2)
    if path := os.environ.get("STANDIN_HOLDS"):
        with open(path, "a") as file:
            print(cycles // 2, file=file)


@contextlib.contextmanager
def profile(activities):
    events = stream.events = []
    yield SimpleNamespace(events=lambda: events)
    stream.events = None


@contextlib.contextmanager
def record_function(name):
    event = SimpleNamespace(
        name=name, device_type=torch.autograd.DeviceType.CPU, device_time_total=0
    )
    stream.ranges.append(event)
    yield
    stream.events.append(stream.ranges.pop())
    # The profiler shows a range on the GPU's line too.
    on_gpu = {"device_type": torch.autograd.DeviceType.CUDA, "is_user_annotation": True}
    stream.events.append(SimpleNamespace(**vars(event) | on_gpu))


vars(torch.cuda).update(
    device_count=lambda: 1,
    set_device=lambda ordinal: None,
    get_device_name=lambda: "CPU stand-in",
    get_device_properties=lambda device: SimpleNamespace(L2_cache_size=1 << 10),
    synchronize=synchronize,
    Event=Event,
    _sleep=sleep,
    reset_peak_memory_stats=lambda: setattr(stream, "peak_bytes", 0),
    memory_allocated=lambda: 0,
    max_memory_allocated=lambda: stream.peak_bytes,
)
vars(torch.profiler).update(profile=profile, record_function=record_function)
Kernels().__enter__()
Places().__enter__()
