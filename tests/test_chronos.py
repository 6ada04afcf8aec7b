"""`chronos` against Amazon's own pipeline."""

import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from made_up import seasonal_series
from numpy.testing import assert_allclose

import morrow
from morrow.models import chronos

TINY = "amazon/chronos-bolt-tiny"
needs_extra = pytest.mark.skipif(not find_spec("chronos"), reason="needs the chronos extra")


def own_quantiles(weights, values, steps):
    import torch
    from chronos import BaseChronosPipeline

    pipeline = BaseChronosPipeline.from_pretrained(chronos._folder_of(weights))
    quantiles, _ = pipeline.predict_quantiles([torch.tensor(values)], steps, [0.1, 0.5, 0.9])
    return quantiles[0].numpy().reshape(steps, 3)


def bounds(result, level=80):
    return result.to_polars().select(f"lo_{level}", "forecast", f"hi_{level}").to_numpy()


@needs_extra
@pytest.mark.parametrize("weights", [TINY, "amazon/chronos-2"])
def test_each_series_gets_what_the_pipeline_gives_it_alone(weights):
    gappy, short = seasonal_series(), seasonal_series()[::-1] * 3
    gappy[[20, 31]] = short[:25] = np.nan
    result = morrow.forecast(np.column_stack([gappy, short]), 9, model=morrow.Chronos(weights))
    expected = [own_quantiles(weights, values, 9) for values in (gappy, short[25:])]
    assert_allclose(bounds(result), np.vstack(expected), rtol=1e-4)


@needs_extra
def test_the_state_is_a_bounded_tail_and_a_folder_serves_as_well(tmp_path):
    values, path = seasonal_series(), tmp_path / "tail.morrow"
    morrow.fit(values[:40], morrow.Chronos(chronos._folder_of(TINY), context=24)).save(path)
    fitted = morrow.load(path).update(values[40:])
    assert fitted.learned.parts[0]["tail"].shape == (1, 24)
    assert_allclose(bounds(fitted.predict(5)), own_quantiles(TINY, values[-24:], 5), rtol=1e-4)


@needs_extra
def test_it_serves_in_an_ensemble_a_backtest_and_a_report(tmp_path):
    values, spec = seasonal_series(), f'chronos("{TINY}")'
    values[-2] = np.nan
    specs = [spec, "drift", f"ensemble({spec}, drift)", f"diff(12) | {spec}"]
    own, drift, both, _ = (bounds(morrow.forecast(values, 6, model=one)) for one in specs)
    assert_allclose(both, (own + drift) / 2, rtol=1e-5)
    tested = morrow.backtest(values, specs, horizon=3, refit=0)
    assert tested.scores.to_polars()["fallbacks"].sum() == 0
    morrow.forecast(values, 6, model=spec).report(tmp_path / "page.html")


def test_untrained_levels_of_a_normal_forecast_are_exact():
    levels, wanted = np.arange(1, 10) / 10, np.array([0.001, 0.025, 0.33, 0.5, 0.975])
    forecast = chronos._between(levels, 5 + 2 * chronos.normal_quantiles(levels)[None, None])
    assert_allclose(forecast.quantiles(wanted)[0, 0], 5 + 2 * chronos.normal_quantiles(wanted))


@needs_extra
def test_other_weights_are_refused_and_their_code_never_runs(tmp_path):
    (tmp_path / "config.json").write_text('{"auto_map": {"AutoConfig": "mine.Config"}}')
    (tmp_path / "mine.py").write_text("raise SystemExit('ran')")
    for weights in (str(tmp_path), str(tmp_path / "absent")):
        with pytest.raises(morrow.InputError, match="chronos cannot load"):
            morrow.forecast(seasonal_series(), model=morrow.Chronos(weights))


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(chronos, "find_spec", lambda name: None)
    with pytest.raises(morrow.InputError, match=r"pip install '\.\[chronos\]'"):
        morrow.forecast(seasonal_series(), model='chronos("not loaded before")')


def test_other_models_import_neither_torch_nor_the_hub():
    script = "import morrow, sys; morrow.forecast([1, 2, 3], model='mean'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "morrow.models.chronos" in loaded
    assert not {"torch", "huggingface_hub"} & set(loaded)
