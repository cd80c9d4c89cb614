"""The clock of timed calls, and what a worker does around each batch."""

from __future__ import annotations

import mmap
import os
import time
from collections.abc import Callable

from .messages import INPUTS_FD, Message

Clock = Callable[[], int]


def running_clock(request: Message) -> Clock:
    """Nanoseconds, without those for which the coordinator has stopped this process."""
    if not request.every("stopped"):
        return time.perf_counter_ns
    page = mmap.mmap(INPUTS_FD, 8, prot=mmap.PROT_READ, offset=int(request["stopped"]))
    stopped_ns = memoryview(page).cast("q")

    def read_ns() -> int:
        while True:
            before_ns = stopped_ns[0]
            wall_ns = time.perf_counter_ns()
            if stopped_ns[0] == before_ns:
                return wall_ns - before_ns

    return read_ns


def with_delay_ns(elapsed_ns: int, request: Message, clock: Clock) -> int:
    """Spins for the request's `delay`, which fakes a slowdown, and counts that in."""
    wanted_ns, end_ns, spun_ns = float(request["delay"]) * elapsed_ns, clock(), 0
    while spun_ns < wanted_ns:
        spun_ns = clock() - end_ns
    return elapsed_ns + spun_ns


def return_to_first_cpu() -> None:
    """As in the SDK: woken on a helper thread's CPU, this one could share it for many calls."""
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cpus)})
    os.sched_setaffinity(0, cpus)


def thread_ids() -> list[int]:
    return [int(name) for name in os.listdir("/proc/self/task")]


def thread_masks() -> list[str]:
    return [",".join(map(str, sorted(os.sched_getaffinity(each)))) for each in thread_ids()]


def pin_helper_threads(main_thread_works: bool = True) -> None:
    """As in the SDK: a pool's threads get a CPU each, and the main thread keeps its mask.

    A main thread that only waits for the pool leaves the first CPU to it too.
    """
    cpus = sorted(os.sched_getaffinity(0))[int(main_thread_works) :]
    helpers = [thread for thread in thread_ids() if thread != os.getpid()]
    for index, thread in enumerate(helpers if cpus else []):
        os.sched_setaffinity(thread, {cpus[index % len(cpus)]})
