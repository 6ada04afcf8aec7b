"""Amazon's pretrained Chronos-2 and Chronos-Bolt. Only this model needs PyTorch, or downloads."""

import logging
import threading
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from morrow.core.arrays import Floats, Ints, ratio
from morrow.core.errors import InputError
from morrow.core.fit import Fit, Status, status_where
from morrow.core.forecast import ONE_DEVIATION, Forecast, normal_quantiles
from morrow.core.model import Model, Task
from morrow.core.panel import Panel
from morrow.core.progress import progress
from morrow.core.threads import stop_if_abandoned, thread_count
from morrow.core.verify import expect, within

LONGEST_CONTEXT = 8192
MOST_PREDICTED = 50  # of the points fed in at once: each costs as much as a whole forecast
BATCH = 32
_WEIGHT_FILES = ["config.json", "*.safetensors"]  # neither code nor pickles
_loading = threading.Lock()


@dataclass(frozen=True)
class Chronos(Model):
    """A pretrained Chronos-2 or Chronos-Bolt network. It needs the extra morrow[chronos]."""

    name = "chronos"
    positional = 1
    weights: str = "amazon/chronos-2"  # a Hugging Face name, or a folder
    context: int = LONGEST_CONTEXT

    def check(self) -> None:
        in_range = 2 <= self.context <= LONGEST_CONTEXT
        self.require(in_range, f"context must be from 2 to {LONGEST_CONTEXT:,}")

    def learn(self, panel: Panel, task: Task) -> Fit:
        zeros = np.zeros(len(panel), dtype=np.int64)
        return Fit(
            {
                "tail": np.zeros((len(panel), 1)),  # its first `held` entries, oldest first
                "held": zeros,
                "untold": panel.lengths,  # training points still to come, which get no prediction
                "status": status_where(panel.counts < 2, Status.TOO_SHORT),
                "parameter_count": zeros,
            }
        )

    def advance(self, fit: Fit, panel: Panel) -> tuple[Fit, Floats]:
        whole = Panel.of(np.append(tail, panel.series(row)) for row, tail in enumerate(_tails(fit)))
        rows, positions = panel.spread(np.arange(len(panel))), panel.positions
        first = np.maximum(fit["untold"], panel.lengths - MOST_PREDICTED)
        told = (positions >= first[rows]) & fit.ok[rows]
        stops = (fit["held"][rows] + positions)[told]
        predictions = np.full(len(rows), np.nan)
        if told.any():
            pasts = whole.cut(stops - self.context, stops, rows[told])
            predictions[told] = self._forecast(pasts, 1).point[:, 0]
        held = np.minimum(whole.lengths, self.context)
        tail = whole.window(whole.values, whole.lengths - held, int(held.max(initial=1)))
        untold = np.maximum(fit["untold"] - panel.lengths, 0)
        return fit.updated(tail=tail, held=held, untold=untold), predictions

    def project(self, fit: Fit, future: Floats) -> Forecast:
        return self._forecast(Panel.of(_tails(fit)).only(fit.ok), future.shape[1])

    def verify(self, fit: Fit, panel: Panel) -> None:
        expect(fit, np.float64, tail=(None,))
        expect(fit, np.int64, held=(), untold=())
        within("held", fit["held"], 0, fit["tail"].shape[1])

    def _forecast(self, pasts: Panel, steps: int) -> Forecast:
        with _loading:
            pipeline = _load(self.weights)
        # The network standardizes too, but in single precision, which loses large levels' detail.
        mean = pasts.mean(pasts.values)
        centred = pasts.values - pasts.spread(mean)
        scale = np.sqrt(pasts.mean(centred**2))
        pasts = pasts.with_values(ratio(centred, pasts.spread(np.where(scale > 0, scale, 1.0))))
        values = np.full((len(pasts), steps, len(pipeline.quantiles)), np.nan)
        usable = np.flatnonzero(pasts.counts)
        usable = usable[np.argsort(pasts.lengths[usable])]  # like lengths need little padding
        with progress("Chronos", len(usable)) as advance_bar:
            for start in range(0, len(usable), BATCH):
                stop_if_abandoned()
                rows = usable[start : start + BATCH]
                values[rows] = _predict(pipeline, pasts, rows, steps)
                advance_bar(len(rows))
        values = mean[:, None, None] + scale[:, None, None] * np.sort(values)
        return _between(np.array(pipeline.quantiles), values)


def _tails(fit: Fit) -> list[Floats]:
    return [tail[:held] for tail, held in zip(fit["tail"], fit["held"], strict=True)]


def _between(levels: Floats, values: Floats) -> Forecast:
    """Join the trained quantiles by lines on the normal scale, and give them normal tails."""
    knots, point = normal_quantiles(levels), values[..., np.argmin(np.abs(levels - 0.5))]

    def quantiles(probabilities: Floats) -> Floats:
        wanted = normal_quantiles(probabilities)
        inside = wanted.clip(knots[0], knots[-1])
        shares = np.array([np.interp(inside, knots, one) for one in np.eye(len(knots))])
        offsets = (values - point[..., None]) @ shares
        return point[..., None] + offsets * ratio(np.abs(wanted), np.abs(inside), 1.0)

    deviation = np.diff(quantiles(ONE_DEVIATION))[..., 0] / 2
    return Forecast(point, quantiles, Forecast.normal(point, deviation).impulse)


def _predict(pipeline: Any, pasts: Panel, rows: Ints, steps: int) -> Floats:
    import torch

    inputs = [torch.tensor(pasts.series(row), dtype=torch.float32) for row in rows]
    threads = torch.get_num_threads()
    torch.set_num_threads(thread_count())
    try:
        outputs = pipeline.predict(inputs, prediction_length=steps)
    finally:
        torch.set_num_threads(threads)
    return np.array([one.numpy().reshape(-1, steps).T for one in outputs])


@cache
def _load(weights: str) -> Any:
    if not find_spec("chronos"):
        raise InputError("chronos needs an extra. In morrow's folder: pip install '.[chronos]'")
    from chronos import BaseChronosPipeline, ForecastType
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    mend = "Name a Chronos-2 or Chronos-Bolt model on Hugging Face, or a folder that holds one."
    try:
        pipeline = BaseChronosPipeline.from_pretrained(
            _folder_of(weights), trust_remote_code=False, use_safetensors=True
        )
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"chronos cannot load {weights!r}: {cause}. {mend}") from error
    if pipeline.forecast_type != ForecastType.QUANTILES:
        raise InputError(f"chronos cannot use {weights!r}, which draws samples. {mend}")
    return pipeline


def _folder_of(weights: str) -> str:
    """The folder itself, else the cached copy, else a download."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    if (folder := Path(weights).expanduser()).is_dir():
        return str(folder.resolve())
    if isinstance(cached := try_to_load_from_cache(weights, "model.safetensors"), str):
        return str(Path(cached).parent)
    logging.getLogger("morrow").info(f"Downloading {weights!r} from Hugging Face (once)...")
    return snapshot_download(weights, allow_patterns=_WEIGHT_FILES)
