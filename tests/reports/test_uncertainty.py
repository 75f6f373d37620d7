import re
from dataclasses import replace

import numpy as np
import pytest

import gust_train as gust
from gust_train.reports.densities import WIDTH, density_plot
from gust_train.reports.pages import number, percent

from ..servers.browser import page_source

HOSTILE = '<script>document.title="ran"</script> & ü'


@pytest.fixture(scope="module")
def report(small_model, tmp_path_factory):
    designs = gust.designs(2, resolution=32, seed=9)
    designs = replace(designs, nominal=[*designs.nominal, np.zeros((32, 32))], name=[HOSTILE, "second", "empty"])
    path = tmp_path_factory.mktemp("report") / "report.html"
    return path, gust.quantify(small_model, designs, 40, spec="C11>=0.2", youngs=2, report=path)


def test_the_page_holds_everything_and_the_right_figures(report, small_model):
    path, results = report
    page = path.read_text(encoding="utf-8")
    assert all(target.startswith(("data:", "#")) for target in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert not re.search(r"\b(nan|inf)\b", re.sub(r'src="[^"]*"', "", page))
    low, _, high = results[1].quantiles("C22")
    for text in (f"{number(low)} to {number(high)}", percent(results[1].meets_spec), small_model.version(), "E = 2"):
        assert text in page


def test_a_browser_shows_names_as_text(report, chromium):
    shown = page_source([chromium], report[0].as_uri())
    assert '<h2>&lt;script&gt;document.title="ran"&lt;/script&gt; &amp; ü</h2>' in shown
    assert shown.count('<polyline class="predicted"') == 3 * 11


def test_a_plot_places_the_mode_the_interval_and_the_nominal_value():
    plot = density_plot({"predicted": np.random.default_rng(0).normal(10, 1, 50_000)}, (9, 11), 20, [15, 1000])
    x, y = np.array([point.split(",") for point in plot.outlines["predicted"].split()], float).T
    at = {label: position for position, label in plot.ticks}
    assert x[y.argmin()] == pytest.approx(at["10"], abs=4)
    assert np.mean(plot.interval) == pytest.approx(at["10"], abs=0.2)
    assert plot.limits == [at["15"]]
    assert 0.9 * WIDTH < plot.nominal < WIDTH


@pytest.mark.parametrize(("share", "text"), [(0, "0.0%"), (1e-4, "under 0.1%"), (0.9999, "over 99.9%"), (1, "100.0%")])
def test_a_share_is_never_rounded_to_all_or_none(share, text):
    assert percent(share) == text
