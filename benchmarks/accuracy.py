"""The default forecast's accuracy and cost: python benchmarks/accuracy.py [m3] [hourly] [members]

Each data set is one frame with made-up dates, and morrow gets no option but the horizon.
Slow peers are timed on a fixed sample, and scaled up.
"""

import csv
import sys

import numpy as np
from common import DATA, M3_STEPS, check, cpu_seconds, dated_frame, m3
from peers import quietly, scum_members, statsforecast_points

import morrow

MEASURES = ("MASE", "sMAPE", "80% held", "95% held", "MSIS")
SCUM_MASE = {"yearly": 2.654, "quarterly": 1.087, "monthly": 0.823, "other": 1.795}
LOCAL = "auto(pooled=False)"


class Collection:
    def __init__(self, histories, actual, period, every):
        self.histories, self.actual, self.period = histories, np.array(actual, dtype=float), period
        self.frame = dated_frame(histories, every)
        self.scale = np.array([np.abs(x[period:] - x[:-period]).mean() for x in histories])

    def run(self, model):
        """Each measure for each series, and the CPU seconds taken."""
        y, scale = self.actual, self.scale[:, None]
        table, seconds = cpu_seconds(
            lambda: morrow.forecast(self.frame, y.shape[1], model=model, jobs=1).to_polars()
        )
        point, lo_80, hi_80, lo_95, hi_95 = (
            table[name].to_numpy().reshape(y.shape)
            for name in ("forecast", "lo_80", "hi_80", "lo_95", "hi_95")
        )
        missed = (lo_95 - y).clip(0) + (y - hi_95).clip(0)
        by_point = [
            np.abs(y - point) / scale,
            200 * np.abs(y - point) / (np.abs(y) + np.abs(point)),
            100 * ((lo_80 <= y) & (y <= hi_80)),
            100 * (missed == 0),
            (hi_95 - lo_95 + 40 * missed) / scale,
        ]
        return np.mean(by_point, axis=2), seconds

    def peer_seconds(self, model, every, level=None):
        sample, horizon = self.histories[::every], self.actual.shape[1]
        statsforecast_points(model, sample[:1], horizon, level)
        seconds = cpu_seconds(lambda: statsforecast_points(model, sample, horizon, level))[1]
        return seconds * len(self.histories) / len(sample)


def m3_collections():
    found = {kind: m3(kind) for kind in M3_STEPS}
    return {
        kind: Collection([s.x for s in own], [s.xx for s in own], own[0].period, M3_STEPS[kind])
        for kind, own in found.items()
    }


def on_m3(collections, model):
    """Print a row. Gives each frequency's MASE, the measures over all series, and the seconds."""
    runs = {kind: one.run(model) for kind, one in collections.items()}
    by_kind = {kind: scores[0].mean() for kind, (scores, _) in runs.items()}
    overall = np.hstack([scores for scores, _ in runs.values()]).mean(axis=1)
    seconds = sum(seconds for _, seconds in runs.values())
    figures = [*by_kind.values(), *overall, seconds]
    print(f"{model:<28}" + "".join(f"{figure:>10.3f}" for figure in figures), flush=True)
    return by_kind, dict(zip(MEASURES, overall, strict=True)), seconds


def heading():
    print(f"{'':<28}" + "".join(f"{name:>10}" for name in (*M3_STEPS, *MEASURES, "CPU s")))


def m3_targets():
    collections = m3_collections()
    for one in collections.values():
        one.run("auto")  # fills the compilation caches
    heading()
    (_, ets, ets_seconds), (_, local, local_seconds), (by_kind, pooled, seconds) = (
        on_m3(collections, model) for model in ("ets", LOCAL, "auto")
    )
    peers = np.sum(
        [
            [one.peer_seconds(model, 25, [80, 95]) for model in scum_members(one.period)]
            for one in collections.values()
        ],
        axis=0,
    )
    check("statsforecast's AutoETS, CPU s (every 25th series)", peers[0])
    check("statsforecast's four SCUM members, CPU s (every 25th series)", peers.sum())
    check("ets: MASE", ets["MASE"], at_most=1.382)
    check("ets: times faster than AutoETS", peers[0] / ets_seconds, 10)
    for name, scores, limits, taken, faster in (
        (LOCAL, local, (1.33, 12.3, 12.5), local_seconds, 10),
        ("auto", pooled, (1.30, 11.95, 11.5), seconds, 8),
    ):
        for measure, limit in zip(("MASE", "sMAPE", "MSIS"), limits, strict=True):
            check(f"{name}: {measure}", scores[measure], at_most=limit)
        check(f"{name}: 80% held", scores["80% held"], 77, 83)
        check(f"{name}: 95% held", scores["95% held"], 93, 97)
        check(f"{name}: times faster than SCUM", peers.sum() / taken, faster)
    for kind, mase in by_kind.items():
        check(f"auto: {kind} MASE, beside SCUM's", mase, at_most=SCUM_MASE[kind])
    check("auto: monthly MASE", by_kind["monthly"], at_most=0.80)


def hourly():
    from statsforecast.models import MSTL

    def rows(name):
        with (DATA / "m4-hourly" / name).open() as file:
            lines = list(csv.reader(file))[1:]
        return [np.array([float(cell) for cell in line[1:] if cell]) for line in lines]

    data = Collection(rows("train.csv"), rows("test.csv"), 24, "1h")
    data.run("auto")
    mstl, chronos = data.peer_seconds(MSTL([24, 168]), 8), chronos_seconds(data)
    check("M4 hourly: statsforecast's MSTL, CPU s (every 8th series)", mstl)
    check("M4 hourly: Chronos-2, CPU s (every 8th series)", chronos)
    for model, limit in ((LOCAL, 0.90), ("auto", 0.80)):
        scores, seconds = data.run(model)
        check(f"{model}: MASE", scores[0].mean(), at_most=limit)
        check(f"{model}: 95% held", scores[3].mean())
        check(f"{model}: times faster than MSTL ({seconds:.1f} s)", mstl / seconds, 5)
    check("auto: times faster than Chronos-2", chronos / seconds, 1)


def chronos_seconds(data):
    import torch
    from chronos import BaseChronosPipeline

    torch.set_num_threads(1)
    pipeline = BaseChronosPipeline.from_pretrained("amazon/chronos-2")
    sample = [torch.tensor(history, dtype=torch.float32) for history in data.histories[::8]]
    with quietly():
        seconds = cpu_seconds(lambda: pipeline.predict(sample, prediction_length=48))[1]
    return seconds * len(data.histories) / len(sample)


def members():
    """What `auto` loses on M3 without each member, and what pooling does where it cannot help."""
    from morrow.combine.members import MEMBERS, STARTING_WEIGHTS

    collections = m3_collections()
    heading()
    on_m3(collections, LOCAL)
    for index in np.flatnonzero(STARTING_WEIGHTS[:2].any(axis=0)):
        print(f"without {MEMBERS[index].model}:")
        kept, STARTING_WEIGHTS[:, index] = STARTING_WEIGHTS[:, index].copy(), 0
        on_m3(collections, LOCAL)
        STARTING_WEIGHTS[:, index] = kept
    for name, data in (
        ("unrelated series", unrelated(300, 72)),
        ("30 short ones", unrelated(30, 20)),
    ):
        local, pooled = (data.run(model)[0][0].mean() for model in (LOCAL, "auto"))
        check(f"{name}: MASE over that of local models alone", pooled / local, at_most=1.0)


def unrelated(count, length):
    """Each series has its own persistence, trend, season and noise."""
    from scipy.signal import lfilter

    random, t, series = np.random.default_rng(7), np.arange(length + 12), []
    for _ in range(count):
        noise = lfilter([1], [1, -min(random.uniform(-0.5, 1.5), 1)], random.normal(size=len(t)))
        season = np.resize(random.normal(size=12), len(t)) * random.choice([0, 1, 4])
        values = 100 + noise + season + random.normal(0, 0.15) * t
        series.append(values * 10 ** random.uniform(0, 4))
    return Collection([y[:-12] for y in series], [y[-12:] for y in series], 12, "1mo")


if __name__ == "__main__":
    PARTS = {"m3": m3_targets, "hourly": hourly, "members": members}
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
