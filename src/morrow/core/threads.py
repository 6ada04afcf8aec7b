"""One layer of threads: whoever first has several pieces of work gets the cores."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from morrow.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)

# Kernels cannot be interrupted, so each call gets about this many seconds of work.
_BLOCK_SECONDS = 0.02


@contextmanager
def using_threads(jobs: int | None) -> Iterator[None]:
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be 1 or more, not {jobs}. Leave it out to use all cores.")
    token = _jobs.set(jobs or _jobs.get())
    try:
        with _blas().limit(limits=1):  # its idle threads spin, on the cores that ours need
            yield
    finally:
        _jobs.reset(token)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    if jobs := _jobs.get():
        return jobs
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def stop_if_abandoned() -> None:
    """Called between steps of long work, so that Ctrl-C also ends what other threads do."""
    abandoned = _abandoned.get()
    if abandoned is not None and abandoned.is_set():
        raise CancelledError


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    def run(item: Item) -> Result:
        stop_if_abandoned()
        # Overflow and 0/0 mark a failed series as NaN, which the fallback then takes up.
        with np.errstate(all="ignore"):
            return work(item)

    threads = min(thread_count(), len(items))
    if threads <= 1:
        return [run(item) for item in items]
    abandoned = threading.Event()

    def enter_worker() -> None:
        _jobs.set(1)
        _abandoned.set(abandoned)

    with ThreadPoolExecutor(threads, initializer=enter_worker) as pool:
        try:
            return list(pool.map(run, items))
        finally:
            abandoned.set()


def for_each_row(kernel: Callable[..., None], seconds: np.ndarray, *arguments: Any) -> None:
    """Call `kernel(first_row, stop_row, *arguments)` over all rows, in blocks.

    `seconds` is a rough cost of each row. The kernel writes its results into its arguments.
    """
    # Any other layout would make Numba compile the kernel a second time.
    prepared = [
        np.require(a, None, ["C", "W"]) if isinstance(a, np.ndarray) else a for a in arguments
    ]
    if seconds.sum() <= _BLOCK_SECONDS:
        kernel(0, len(seconds), *prepared)
        return
    breaks = np.flatnonzero(np.diff(np.cumsum(seconds) // _BLOCK_SECONDS)) + 1
    edges = [0, *breaks.tolist(), len(seconds)]
    in_parallel(lambda at: kernel(edges[at], edges[at + 1], *prepared), range(len(edges) - 1))
