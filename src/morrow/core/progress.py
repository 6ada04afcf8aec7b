"""A progress bar on standard error, for work that turns out to take a while."""

import html
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_QUIET_SECONDS = 0.5
_outermost = threading.Lock()


@contextmanager
def progress(label: str, total: float) -> Iterator[Callable[..., None]]:
    """Yield `advance(amount=1, detail="")`. Only the outermost bar is drawn."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    if not (watched and _outermost.acquire(blocking=False)):
        yield lambda amount=1, detail="": None
        return
    bar = (_NotebookBar if "ipykernel" in sys.modules else _Bar)(label, total)
    try:
        yield bar.advance
    finally:
        bar.close()
        _outermost.release()


class _Bar:
    def __init__(self, label: str, total: float) -> None:
        self.label, self.total, self.done = label, total, 0.0
        self.started = time.monotonic()
        self.display: Any = None
        self.lock = threading.Lock()

    def advance(self, amount: float = 1, detail: str = "") -> None:
        with self.lock:
            self.done += amount
            if time.monotonic() - self.started < _QUIET_SECONDS:
                return
            if self.display is None:
                self.open()
            self.draw(f"{self.label} {detail}".strip())

    def draw(self, description: str) -> None:
        self.display.update(self.task, completed=self.done, description=description)

    def open(self) -> None:
        from rich.console import Console
        from rich.progress import Progress

        self.display = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        self.task = self.display.add_task(self.label, total=self.total)
        self.display.start()

    def close(self) -> None:
        if self.display is not None:
            self.display.stop()


class _NotebookBar(_Bar):
    """Plain HTML, since Rich would need ipywidgets."""

    def open(self) -> None:
        from IPython.display import DisplayHandle

        self.display = DisplayHandle()
        self.display.display({"text/html": ""}, raw=True)

    def draw(self, description: str) -> None:
        bar = f'<progress value="{self.done}" max="{self.total}"></progress>'
        self.display.update({"text/html": f"{bar} {html.escape(description)}"}, raw=True)
        self.started = time.monotonic()  # quiet again for a while, or the browser is flooded

    def close(self) -> None:
        if self.display is not None:
            self.display.update({"text/html": ""}, raw=True)
