"""The `morrow` command. Commands import the library only when they run, so help is instant."""

import gc
import logging
import os
import signal
import sys

import typer

from morrow.cli.exploring import explore
from morrow.cli.forecasting import backtest, forecast, models
from morrow.cli.saving import fit, predict, show, update
from morrow.cli.terminal import say
from morrow.core.errors import InputError

app = typer.Typer(
    help="Forecast time series from the files you have. Start with: morrow forecast FILE",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (forecast, backtest, explore, fit, predict, update, show, models):
    app.command()(command)


def main() -> None:
    log = logging.getLogger("morrow")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    # morrow runs its own threads; a second layer only costs start-up time and contention.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Unwinding removes drafts and temporary folders, which dying at once would leave.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    # Imports make many objects and no garbage, so the collector need seldom look.
    gc.set_threshold(200_000)
    try:
        app(prog_name="morrow")
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        say(f"Error: {error}")
        sys.exit(1)
    finally:
        gc.freeze()  # spares a last collection of everything on the way out
