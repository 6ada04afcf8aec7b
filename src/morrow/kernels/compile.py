"""The one place for compile options and the kernel cache."""

import hashlib
import logging
import os
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.types import unliteral

Function = TypeVar("Function", bound=Callable[..., Any])

_CONFIG: Any = numba.config
# Fusing a multiply with an add is the only liberty: full fast-math would break NaN checks.
_njit: Any = partial(numba.njit, error_model="numpy", fastmath={"contract"})


def kernel(function: Function) -> Function:
    """A loop that Python calls: free of the GIL, and cached on disk."""
    users_folder = _CONFIG.CACHE_DIR
    module = function.__module__.rpartition(".")[2]
    _CONFIG.CACHE_DIR = str(cache_folder() / "kernels" / _fingerprint(module))
    compiled = _njit(function, nogil=True, no_cfunc_wrapper=True)
    try:
        compiled._cache = _QuickCache(function)
    except RuntimeError:
        pass  # no folder can be written, so each process compiles for itself
    finally:
        _CONFIG.CACHE_DIR = users_folder
    return compiled


class _QuickCache(FunctionCache):
    """Loads machine code without first importing all of Numba's compiler: half a second saved."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def helper(function: Function, **options: bool) -> Function:
    """A step that only kernels call. It may allocate."""
    compiled = _njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)
    resolve = compiled.get_call_template
    # Numba would otherwise compile it again for each constant that it is called with.
    compiled.get_call_template = lambda types, named: resolve(tuple(map(unliteral, types)), named)
    return compiled


def inner(function: Function) -> Function:
    """A step that neither allocates nor returns an array, so it skips reference counting."""
    return helper(function, _nrt=False)


def cache_folder() -> Path:
    return Path(os.environ.get("MORROW_CACHE") or platformdirs.user_cache_dir("morrow"))


@cache
def _fingerprint(module: str) -> str:
    """Hash a module with all it imports: Numba alone would miss an edit to a callee."""
    source = Path(__file__).with_name(f"{module}.py").read_text(encoding="utf-8")
    imported = re.findall(r"^from morrow\.kernels\.(\w+) import", source, re.MULTILINE)
    everything = source + "".join(map(_fingerprint, imported))
    return hashlib.sha256(everything.encode()).hexdigest()[:16]


class _CompileNotice(event.Listener):
    """Says what the pause on a first run is."""

    def on_start(self, happening: Any) -> None:
        dispatcher = happening.data["dispatcher"]
        package, _, module = dispatcher.py_func.__module__.rpartition(".")
        if package == __package__ and dispatcher.targetoptions.get("nogil"):
            _announce(module.partition("_")[0])

    def on_end(self, happening: Any) -> None:
        pass


@cache
def _announce(subject: str) -> None:
    log = logging.getLogger("morrow")
    if not _announce.cache_info().currsize:
        log.info("Compiling for this computer. It is done once; later runs start in a second.")
    log.info("  compiling %s", subject)


event.register("numba:compile", _CompileNotice())
