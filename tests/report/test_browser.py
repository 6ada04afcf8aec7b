"""Reports in headless Chromium. The `opened` fixture makes the checks that hold for them all."""

import numpy as np
import polars as pl
import pytest

import morrow

ODD_NAMES = [
    "<img src=x onerror=window.ran=1>",
    "</script><script>window.ran=1</script>",
    "</template>{{ 7*7 }} 'a' \"b\" \\",
]


def hover_text(page, share):
    chart = page.locator("figure svg").first
    chart.scroll_into_view_if_needed()
    box = chart.bounding_box()
    chart.hover(position={"x": box["width"] * share, "y": box["height"] / 2})
    return page.locator("#vg-tooltip-element.visible").inner_text()


def titles(page):
    return page.locator("figure h3").all_inner_texts()


def test_a_forecast_report_hovers_zooms_and_downloads(opened, sales):
    result = morrow.forecast(sales, model="drift", level=[80, 99.5])
    last = result.to_polars().row(-1, named=True)
    with opened(result) as page:
        assert titles(page)[:2] == ["History and forecast", "Actual against predicted"]
        assert page.locator(".verdict p").count() == 3
        text = hover_text(page, 0.995)
        assert text.startswith("Dec 2024")
        assert f"{last['forecast']:.2f}" in text
        assert f"{last['hi_99.5']:.2f}" in text
        assert "Actual" not in text
        assert "Loaves" in page.locator("figure svg").first.text_content()

        assert "2019" in hover_text(page, 0.25)
        page.get_by_label("Zoom in").first.click()
        assert "2022" in hover_text(page, 0.25)

        with page.expect_download() as download:
            page.get_by_text("Download the forecast").click()
        assert pl.read_csv(download.value.path(), try_parse_dates=True).equals(result.to_polars())
        assert page.locator("pre").inner_text().startswith("morrow.forecast(data, model='drift'")


@pytest.mark.parametrize("kind", ["forecast", "backtest", "explore"])
@pytest.mark.parametrize("many", [False, True])
def test_reports_fit_a_phone_and_show_odd_names_as_text(opened, shops, kind, many):
    target = ODD_NAMES[0]
    frame = shops(ODD_NAMES if many else ["one"]).rename({"y": target, "Month": ODD_NAMES[2]})
    options = {} if kind == "explore" else {"model": "diff(12) | mean", "horizon": 3}
    data = frame if many else frame.drop("shop")
    with opened(getattr(morrow, kind)(data, **options), width=390) as page:
        assert target in page.locator("h1").inner_text()
        assert target in page.locator("figure svg").first.text_content()
        assert "20" in hover_text(page, 0.5)
        if many:
            assert sorted(page.locator("option").all_text_contents()) == sorted(ODD_NAMES)
            for name in ODD_NAMES:
                page.select_option("select", label=name)
                assert titles(page)[0].startswith(name)
        assert page.evaluate("window.ran") is None
        assert page.locator("img").count() == 0


def test_many_series_come_worst_first_and_can_be_sorted_and_picked(opened, shops):
    names = [f"shop {number}" for number in range(12)]
    result = morrow.forecast(shops(names), model="snaive")
    with opened(result) as page:
        rows = page.locator(".sortable tbody tr")
        mase = [float(text) for text in rows.locator("td:nth-child(2)").all_inner_texts()]
        assert mase == sorted(mase, reverse=True)
        assert len(set(mase)) == 12
        page.get_by_role("button", name="Series").click()
        assert rows.locator("a").all_inner_texts() == names

        assert titles(page)[0] == "shop 0: the next 12 months"
        page.get_by_role("link", name="shop 7").click()
        page.wait_for_selector("body[aria-busy=false]")
        last = result.to_polars().filter(id="shop 7")["forecast"][-1]
        assert titles(page)[0] == "shop 7: the next 12 months"
        assert f"{last:.3f}" in hover_text(page, 0.995)


def test_series_that_end_early_or_lie_in_the_holdout_can_be_picked(opened):
    steps = {"whole": range(40), "late": range(38, 40), "early": range(20)}
    rows = [(name, step, 5.0 + step % 3) for name, own in steps.items() for step in own]
    frame = pl.DataFrame(rows, ["unique_id", "ds", "y"], orient="row")
    for result in (
        morrow.explore(frame, holdout=3),
        morrow.forecast(frame, model="mean", holdout=3),
    ):
        with opened(result) as page:
            for name in ("late", "early"):
                page.select_option("select", label=name)
                page.wait_for_selector("body[aria-busy=false]")


def test_a_networks_report_has_its_loss_and_its_repeats(opened, sales):
    spec = "mlp(lags=3, units=4, epochs=5)"
    result = morrow.backtest(sales, spec, horizon=1, initial=50, refit=0, repeats=3, level=[])
    with opened(result) as page:
        wanted = {"Loss by epoch", "Scores over 3 seeds", "Autocorrelation of one-step errors"}
        assert wanted <= set(titles(page))


@pytest.mark.parametrize("values", [[3.0, 4, 6, 5], [7.0] * 40, [1.0, np.nan, 3, 2, np.nan] * 9])
def test_awkward_series_without_dates_still_give_clean_reports(opened, values):
    for result in (
        morrow.forecast(np.array(values), 1, model="naive"),
        morrow.explore(np.array(values)),
    ):
        with opened(result) as page:
            assert "nan" not in page.locator("main").inner_text().lower()
