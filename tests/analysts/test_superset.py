"""The bundle in a real Superset, looked at through a real browser."""

import json
import os
import shutil
from pathlib import Path

import pytest

from featurestore import FeatureStore
from featurestore.reports.charts import DASHBOARDS, EXPLORER, QUALITY
from featurestore.reports.page import chart_rows
from tests.analysts.examples import fill
from tests.analysts.superset_server import free_port, superset
from tests.support.databases import command, finish

ENVIRONMENT = os.environ.get("FEATURESTORE_TEST_SUPERSET")

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not ENVIRONMENT, reason="FEATURESTORE_TEST_SUPERSET names no environment"),
    pytest.mark.skipif(
        not (shutil.which("chromium") and shutil.which("chromedriver")),
        reason="chromium and chromedriver are not both on the PATH",
    ),
]


def featurestore(*arguments):
    status, out, err = finish(command(*arguments))
    assert status == 0, err
    return out


@pytest.fixture
def embedded_store(tmp_path, monkeypatch):
    """An embedded server that asks for passwords on its port, as in docs/dashboards.md."""
    monkeypatch.setenv("FEATURESTORE_HOME", str(tmp_path / "home"))
    try:
        featurestore("db", "start", "--port", free_port())
        fill(None, tmp_path)
        with FeatureStore() as store:
            store.train("demo", kind="linear")
            yield store
    finally:
        FeatureStore.stop_server()


def test_every_chart_of_every_dashboard_shows_data(embedded_store, tmp_path):
    reader = json.loads(featurestore("db", "create-reader", "superset", "--json"))
    bundle = tmp_path / "dashboards.zip"
    featurestore("export-dashboards", bundle, "--reader", "superset")
    with superset(Path(ENVIRONMENT), tmp_path) as visit:
        seen = visit(
            bundle=bundle,
            reader_password=reader["password"],
            pictures=tmp_path,
            choices={EXPLORER.title: ("X", "hull")},
        )
    print(f"The screenshots are in {tmp_path}.")

    assert "Must provide a password" in seen["without_password"]
    assert set(seen["dashboards"]) == {board.title for board in DASHBOARDS}
    for board in DASHBOARDS:
        charts = seen["dashboards"][board.title]
        assert set(charts) == {chart.title for chart in board.charts}
        for chart in charts.values():
            assert chart["rows"], chart
            assert chart["drawn"], chart
    quality = seen["dashboards"][QUALITY.title]
    assert "<b>$x^$" in quality["Statistics by label"]["text"]

    # Superset, with its filters, finds as many rows as the HTML report would.
    with embedded_store.engine.connect() as connection:
        for chart in QUALITY.charts:
            filters = {"set_name": "demo", "version": 2} | dict.fromkeys(
                chart.filters, "dist_cosine"
            )
            # For bars, Superset makes the series into columns.
            if chart.kind != "bars":
                expected = chart_rows(connection, chart, **filters)
                assert len(quality[chart.title]["rows"]) == len(expected), chart.title
        for chart in EXPLORER.charts:
            expected = chart_rows(connection, chart, x="hull")
            assert len(seen["filtered"][chart.title]["rows"]) == len(expected), chart.title
    assert {row["x"] for row in seen["filtered"]["Pairs"]["rows"]} == {"hull"}
