"""A time-series forecasting workbench. Start with `morrow.forecast(data)`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from morrow.api.public import *  # noqa: F403
else:
    # Loaded on first use, so that `morrow --help` starts at once.
    def __getattr__(name: str) -> Any:
        if name == "__all__" or not name.startswith("_"):
            public = import_module("morrow.api.public")
            if name == "__all__" or name in public.__all__:
                return getattr(public, name)
        raise AttributeError(f"module 'morrow' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
