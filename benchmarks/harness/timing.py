"""Time and memory."""

import compileall
import re
import resource
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

import fenlei

T = TypeVar("T")
Clock = Callable[[], float]


def timed(work: Callable[[], T], clock: Clock = time.perf_counter) -> tuple[T, float]:
    """What `work` gives, and the seconds that it took."""
    start = clock()
    result = work()
    return result, clock() - start


def best_seconds(
    works: Mapping[str, Callable[[], object]], rounds: int = 5, clock: Clock = time.perf_counter
) -> dict[str, float]:
    """The best time of each, after a round of warming. They take turns, so noise meets all."""
    laps = [
        {name: timed(work, clock)[1] for name, work in works.items()} for _ in range(rounds + 1)
    ]
    return {name: min(lap[name] for lap in laps[1:]) for name in works}


def peak_megabytes() -> float:
    """The most resident memory that this process has held."""
    status = Path("/proc/self/status")
    # On Linux, ru_maxrss starts from the parent's peak.
    if status.exists() and (peak := re.search(r"VmHWM:\s*(\d+)", status.read_text())):
        return int(peak[1]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def child() -> ProcessPoolExecutor:
    """One fresh process, which keeps its state from one task to the next."""
    return ProcessPoolExecutor(1, mp_context=get_context("spawn"))


def in_child(work: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """What a module-level function gives in a fresh process, and that process's peak MB."""
    with child() as process:
        return process.submit(work, *arguments).result(), process.submit(peak_megabytes).result()


def as_installed() -> None:
    """Compile fenlei's modules, as pip does; or a new process may have to, at every start."""
    compileall.compile_dir(Path(fenlei.__file__).parent, quiet=1)
