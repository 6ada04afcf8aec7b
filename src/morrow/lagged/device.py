"""Where JAX compiles and runs morrow's loops. The user's own JAX set-up is left as it was."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import jax
from jax.experimental.compilation_cache.compilation_cache import reset_cache
from jaxlib.xla_client import make_cpu_client

from morrow.kernels.compile import cache_folder

_THREADS_VARIABLE = "PJRT_NPROC"
_OPTIONS: Any = {"xla_cpu_prefer_vector_width": 512}

compiling = threading.Lock()  # compiling changes settings of the whole process for a moment


def compiled(function: Callable[..., Any], arguments: Any, threads: int) -> Callable[..., Any]:
    """Compile for arguments like these: for an accelerator if JAX has one, else for the CPU."""
    device = _cpu(threads) if jax.default_backend() == "cpu" else jax.devices()[0]
    there = jax.sharding.SingleDeviceSharding(device)
    with _cache_on_disk():
        return jax.jit(function, in_shardings=there).lower(*arguments).compile(_OPTIONS)


@cache
def _cpu(threads: int) -> Any:
    """A CPU device of morrow's own, since JAX's always hands operations from core to core.

    That ignores --jobs, and for a small network it costs more than the operations do.
    """
    before = os.environ.get(_THREADS_VARIABLE)
    os.environ[_THREADS_VARIABLE] = str(threads)
    try:
        return make_cpu_client(asynchronous=False).devices()[0]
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
