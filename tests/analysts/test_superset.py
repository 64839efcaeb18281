"""From `featurestore demo` to dashboards in a real Superset, seen through a real browser."""

import json
import os
import shutil
from functools import partial
from pathlib import Path

import pytest
from sqlalchemy import make_url

from featurestore import FeatureStore
from featurestore.demo import open_demo
from featurestore.reports.dashboards import DASHBOARDS, EXPLORER, QUALITY, SET_CHARTS
from featurestore.reports.page import chart_rows
from tests.analysts.examples import ODD_LABEL, labelled
from tests.analysts.superset_server import free_port, superset
from tests.analysts.superset_visitor import Visitor, browser_page
from tests.support.databases import command, finish

ENVIRONMENT = os.environ.get("FEATURESTORE_TEST_SUPERSET")

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not ENVIRONMENT, reason="FEATURESTORE_TEST_SUPERSET names no environment"),
    pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH"),
]


def featurestore(*arguments):
    status, out, err = finish(command(*arguments))
    assert status == 0, err
    return out


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("superset")
    print(f"The screenshots are in {folder}.")
    return folder


@pytest.fixture(scope="module")
def exported(folder):
    """The commands of docs/dashboards.md. Yields the demo's store and its reader's password."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FEATURESTORE_HOME", str(folder / "home"))
        try:
            featurestore("db", "start", "--port", free_port())
            featurestore("demo")
            in_demo = partial(featurestore, "--demo")
            in_demo("train", "demo", "--model", "linear")
            reader = json.loads(in_demo("db", "create-reader", "superset", "--json"))
            in_demo("export-dashboards", folder / "dashboards.zip", "--reader", "superset")
            with open_demo() as store:
                yield store, reader["password"]
        finally:
            FeatureStore.stop_server()


@pytest.fixture(scope="module")
def visitor(exported, folder):
    """Imports the bundle with a mistyped password, and mends that as the manual says."""
    bundle = folder / "dashboards.zip"
    with superset(Path(ENVIRONMENT), folder) as site, browser_page(1400, 5000) as page:
        visitor = Visitor(page, *site)
        assert "Must provide a password" in visitor.import_bundle(bundle).text()
        assert visitor.import_bundle(bundle, "mistyped").ok
        [database] = visitor.call("GET", "database/").json()["result"]
        route = f"database/{database['id']}"
        url = make_url(
            visitor.call("GET", f"{route}/connection").json()["result"]["sqlalchemy_uri"]
        )
        mended = url.set(password=exported[1]).render_as_string(hide_password=False)
        assert visitor.call("PUT", route, data={"sqlalchemy_uri": mended}).ok
        yield visitor


@pytest.mark.parametrize("board", DASHBOARDS, ids=lambda board: board.title)
def test_every_chart_shows_the_demos_data(visitor, folder, board):
    charts = visitor.open(board)
    visitor.screenshot(folder / f"{board.title}.png")
    assert set(charts) == {chart.title for chart in board.charts}
    if board is QUALITY:
        assert charts.pop("Drift since the previous version")["rows"] == []
    for chart in charts.values():
        assert chart["rows"], chart
        assert chart["drawn"], chart


def test_a_later_set_shows_what_its_report_would_until_the_filters_are_cleared(visitor, exported):
    store, _ = exported
    for seed in (1, 2):
        store.materialize("later", labelled(300, seed), groups=["lexical"])
    store.train("later", kind="linear")
    visitor.open(QUALITY)
    chosen = {"label": "up", "feature": "lex_hamming"}
    charts = visitor.choose(set_name="later", **chosen)
    with store.engine.connect() as connection:
        for chart in SET_CHARTS:
            filters = {name: chosen[name] for name in chart.filters}
            rows = chart_rows(connection, chart, set_name="later", version=2, **filters)
            # Superset gives the series of these kinds as columns.
            if chart.kind in ("bars", "histogram"):
                rows = {row[0] for row in rows}
            assert len(charts[chart.title]["rows"]) == len(rows), chart.title
    for title in ("Statistics by label", "Confusions"):
        assert ODD_LABEL[:7] in charts[title]["text"]

    charts = visitor.press("Clear All")
    assert "No training set is applied" in charts.pop("Applied filters")["text"]
    assert [title for title, chart in charts.items() if chart["rows"] != []] == []


def test_the_explorer_looks_up_any_pair(visitor):
    def look_up(**typed):
        charts = visitor.choose(**typed)
        [pair] = charts["Pairs"]["rows"]
        assert typed.items() <= pair.items()
        assert len(charts["Sentences"]["rows"]) == pair["sentences"]
        return pair

    visitor.open(EXPLORER)
    assert look_up(x="car", y="wheel")["wordnet"] == "alternative"
    assert look_up(x="Sell", y="BUY")["sentences"] > 0
    assert look_up(y="<b>a</b>') -- 5% {{ x }} :y")["note"].startswith("Y does not occur")

    charts = visitor.press("Clear All")
    assert "No X is applied" in charts.pop("Pairs")["text"]
    assert [title for title, chart in charts.items() if chart["rows"] != []] == []
