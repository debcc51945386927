"""The order of jobs, and the threads that work through them."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeVar

from compat_matrix.model import packages
from compat_matrix.model.repro import Repro
from compat_matrix.model.stack import Stack
from compat_matrix.plan.model import Job
from compat_matrix.system import interrupt
from compat_matrix.system.locks import Busy

T = TypeVar("T")

_STOP_SECONDS = 5


def in_order(jobs: Sequence[Job], seconds: Callable[[Repro], float | None]) -> list[Job]:
    """The jobs of a stack stay together, and so do the stacks of a large wheel: each is needed once.

    Within a stack the long jobs go first. A cell that reads another stack's files comes after they are
    written. If that is in a later wheel's turn it goes at the very end, and its own wheel as late as can be,
    to be still in the cache then.
    """
    repros = {job.repro.name: job.repro for job in jobs}
    expected = {name: seconds(repro) or float("inf") for name, repro in repros.items()}
    stacks = list(dict.fromkeys(job.stack for job in jobs))
    wheel = {stack: _largest_wheel(stack) for stack in {*stacks, *(job.writer for job in jobs if job.writer)}}
    reading = {wheel[job.stack] for job in jobs if job.writer and wheel[job.writer] != wheel[job.stack]}
    wheels = sorted(dict.fromkeys(wheel[stack] for stack in stacks), key=reading.__contains__)
    turn = {name: number for number, name in enumerate(wheels)}
    place = {stack: number for number, stack in enumerate(stacks)}

    def position(job: Job) -> tuple[bool, int, bool, int, float]:
        own = turn[wheel[job.stack]]
        late = job.writer is not None and turn.get(wheel[job.writer], own) > own
        foreign = job.writer not in (None, job.stack)
        return late, -own if late else own, foreign, place[job.stack], -expected[job.repro.name]

    return sorted(jobs, key=position)


def _largest_wheel(stack: Stack) -> tuple[str | None, ...]:
    """Empty where the stack pins nothing that is known to be large."""
    sizes = packages.sizes()
    pin = max((pin for pin in stack.pins if pin.name in sizes), key=lambda pin: sizes[pin.name], default=None)
    return (pin.name, pin.version, stack.python) if pin else ()


class Workers:
    """Threads that call `work(item, wait)`. An item that raises Busy goes to the back, to wait next time."""

    def __init__(self, items: Sequence[T], work: Callable[[T, bool], object], count: int) -> None:
        queue = deque((item, False) for item in items)
        self._failures: list[BaseException] = []

        def drain() -> None:
            while not interrupt.requested.is_set():
                try:
                    item, wait = queue.popleft()
                except IndexError:
                    return
                try:
                    work(item, wait)
                except Busy:
                    queue.append((item, True))
                except interrupt.Stopped:
                    return
                except BaseException as failure:
                    self._failures.append(failure)
                    interrupt.requested.set()

        # Daemons, so that a request that hangs cannot hold up Ctrl-C.
        self._threads = [threading.Thread(target=drain, daemon=True) for _ in range(min(count, len(items)))]
        for thread in self._threads:
            thread.start()

    def finish(self) -> None:
        try:
            for thread in self._threads:
                # Python handles a signal only in the main thread, and only when that wakes.
                while thread.is_alive():
                    thread.join(0.2)
        except KeyboardInterrupt:
            interrupt.requested.set()
            deadline = time.monotonic() + _STOP_SECONDS
            for thread in self._threads:
                thread.join(max(0, deadline - time.monotonic()))
            raise
        if self._failures:
            raise self._failures[0]
