"""Work shared among threads, with its results in order. The kernels free the GIL."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from fenlei.batch.helper import Helper
from fenlei.errors import FenleiError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_own = threading.local()
_WINDOW_FOR_A_JOB = 2


def usable_cores() -> int:
    """Those that this process may run on, within a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores or 1, math.ceil(quota / period))
    return cores or 1


def beside_the_gil(function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """A thread of `in_order` leaves this to a process of its own, which ends with it."""
    if not threading.current_thread().name.startswith(__name__):
        return list(map(function, items))
    _own.helper = getattr(_own, "helper", None) or Helper()
    return list(_own.helper.map(function, items))


def in_order(
    task: Callable[[_Item], _Result],
    items: Iterable[_Item | None],
    jobs: int | None,
    window: int | None = None,
) -> Iterator[_Result]:
    """The result for each item, from up to `jobs` threads, with at most `window` under way.

    At a None, all results are given before another item is asked for; so they are before an error
    of `items` is raised.
    """
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs must be at least 1, but it is {jobs}.")
    if (jobs := jobs or usable_cores()) == 1:
        yield from (task(item) for item in items if item is not None)
        return
    pending: deque[Future[_Result]] = deque()
    threads, fault, given = ThreadPoolExecutor(jobs, __name__), None, iter(items)
    try:
        while True:
            try:
                item = next(given)
            except (StopIteration, FenleiError) as error:
                item, fault = None, error
            if item is not None:
                pending.append(threads.submit(task, item))
            most = 0 if item is None else window or _WINDOW_FOR_A_JOB * jobs
            while len(pending) > most or (pending and pending[0].done()):
                yield pending.popleft().result()
            if isinstance(fault, FenleiError):
                raise fault
            if fault:
                return
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
