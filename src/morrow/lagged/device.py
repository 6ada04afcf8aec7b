"""Where JAX compiles and runs morrow's loops. The user's own JAX set-up is left as it was."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import jax
from jax.experimental.compilation_cache.compilation_cache import reset_cache
from jaxlib.xla_client import make_cpu_client

from morrow.kernels.compile import cache_folder

MOST_KEPT = 64  # compiled functions, on each device
_THREADS_VARIABLE = "PJRT_NPROC"
_OPTIONS: Any = {"xla_cpu_prefer_vector_width": 512}

_changing_settings = threading.Lock()  # they belong to the whole process
_idle: defaultdict[int, list["Device"]] = defaultdict(list)  # by their number of threads


class Device:
    """Runs functions of arrays, compiling each the first time."""

    def __init__(self, threads: int) -> None:
        with _changing_settings:
            device = _own_cpu(threads) if jax.default_backend() == "cpu" else jax.devices()[0]
        self.sharding = jax.sharding.make_single_device_sharding(device)
        self.compiled: dict[Callable[..., Any], Callable[..., Any]] = {}

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The arguments must have the same shapes at every call."""
        if function not in self.compiled:
            if len(self.compiled) == MOST_KEPT:
                del self.compiled[next(iter(self.compiled))]
            with _changing_settings, _cache_on_disk():
                lowered = jax.jit(function, in_shardings=self.sharding).lower(*arguments)
                self.compiled[function] = lowered.compile(_OPTIONS)
        return self.compiled[function](*arguments)


@contextmanager
def borrowed_device(threads: int) -> Iterator[Device]:
    """An accelerator if JAX has one, else this many CPU threads that no other training uses."""
    try:
        device = _idle[threads].pop()
    except IndexError:
        device = Device(threads)
    try:
        yield device
    finally:
        _idle[threads].append(device)


def _own_cpu(threads: int) -> Any:
    """JAX's own CPU device spreads its operations over every core, whatever --jobs says.

    For a small network, handing them from core to core costs more than they do.
    """
    before = os.environ.get(_THREADS_VARIABLE)
    os.environ[_THREADS_VARIABLE] = str(threads)
    try:
        client: Any = make_cpu_client(asynchronous=False, num_devices=1)
        return client.devices()[0]
    finally:
        del os.environ[_THREADS_VARIABLE]
        if before is not None:
            os.environ[_THREADS_VARIABLE] = before


@contextmanager
def _cache_on_disk() -> Iterator[None]:
    """Keep this compilation in morrow's cache, unless the user has given JAX one of their own."""
    settings = {
        "jax_compilation_cache_dir": str(cache_folder() / "jax"),
        "jax_persistent_cache_min_compile_time_secs": 0.0,
    }
    before = {name: getattr(jax.config, name) for name in settings}
    if before["jax_compilation_cache_dir"]:
        yield
        return
    _configure(settings)
    try:
        yield
    finally:
        _configure(before)


def _configure(settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        jax.config.update(name, value)
    reset_cache()
