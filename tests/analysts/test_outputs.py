"""The HTML report and the Superset bundle, as files."""

import re
import zipfile
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
import yaml
from sqlalchemy import make_url

from featurestore import FeatureStore, FeatureStoreError
from featurestore.reports.charts import DASHBOARDS, EXPLORER, OVERVIEW, QUALITY
from featurestore.reports.page import chart_rows
from tests.analysts.examples import ODD_LABEL
from tests.support.databases import changed
from tests.support.stores import output


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.links, self.pictures = set(), [], [], {}
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        attributes = dict(attributes)
        self.links += [attributes[name] for name in ("src", "href") if name in attributes]
        if tag == "img":
            svg = ElementTree.fromstring(b64decode(attributes["src"].partition(",")[2]))
            self.pictures[attributes["alt"]] = [text for text in svg.itertext() if text.strip()]

    def handle_data(self, text):
        self.texts.append(text)


def test_a_reader_writes_a_self_contained_report_in_which_words_stay_text(
    reader, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert "demo-report.html" in output(
        changed(reader.url, password=reader.password), "report", "demo"
    )
    page = Page(tmp_path / "demo-report.html")
    assert "demo, version 2" in page.texts
    for chart in QUALITY.charts + OVERVIEW.charts:
        assert any(text.startswith(chart.title) for text in page.texts), chart.title
    assert all(link.startswith("data:image/svg+xml") for link in page.links)
    assert not page.tags & {"b", "script", "link"}
    assert ODD_LABEL in page.texts
    assert {ODD_LABEL.replace("\x07", " "), "up", "test"} <= set(page.pictures["Label balance"])
    assert "Drift since the previous version" in page.pictures
    assert sum(title.startswith("Histogram") for title in page.pictures) == 4


def test_a_bare_set_in_an_empty_store_has_a_report(store, tmp_path):
    store.materialize("bare", [("a", "b")], columns=["dist_cosine"])
    store.materialize("bare", [("a", "b", "newer")], columns=["dist_cosine"])
    page = Page(store.report("bare_v1", tmp_path / "page.html"))
    assert {"bare, version 1", "(no label)", "The set has one split only."} <= set(page.texts)
    assert "newer" not in page.texts
    with pytest.raises(FeatureStoreError, match="no training set named 'absent'"):
        store.report("absent", tmp_path / "other.html")
    assert [path.name for path in tmp_path.iterdir()] == ["page.html"]


def test_the_explorers_charts_have_rows(filled):
    with filled.engine.connect() as connection:
        for chart in EXPLORER.charts:
            assert chart_rows(connection, chart, x="bat"), chart.title


def documents(path):
    with zipfile.ZipFile(path) as bundle:
        return {name: yaml.safe_load(bundle.read(name)) for name in bundle.namelist()}


def test_the_bundle_is_whole_and_names_only_the_reader(filled, reader, tmp_path):
    own = make_url(filled.database.url)
    secret = own.password or "owners-secret"
    path = tmp_path / "dashboards.zip"
    place = ["--host", "db.example.org", "--port", 6543]
    output(
        changed(own, password=secret), "export-dashboards", path, "--reader", reader.role, *place
    )
    files = documents(path)
    assert secret not in str(files)
    assert reader.password not in str(files)
    url = make_url(files["featurestore/databases/store.yaml"]["sqlalchemy_uri"])
    assert url[1:6] == (reader.role, "X" * 10, "db.example.org", 6543, own.database)
    titles = [file["dashboard_title"] for file in files.values() if "dashboard_title" in file]
    assert titles == [board.title for board in DASHBOARDS]
    declared = [file["uuid"] for file in files.values() if "uuid" in file]
    assert len(set(declared)) == len(declared)
    assert set(re.findall(r"\w{8}-\w{4}-\w{4}-\w{4}-\w{12}", str(files))) == set(declared)

    filled.export_dashboards(path, reader.role, host="db.example.org", port=6543)
    assert documents(path) == files


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"path": "pairs.tsv"}, "imports .zip files"),
        ({"reader": "nobody at all"}, "db create-reader"),
        ({"port": 70000}, "is no port"),
        ({"host": "postgresql://me:secret@host"}, "bare name or address"),
    ],
)
def test_a_bundle_that_could_not_work_is_refused(filled, reader, tmp_path, change, message):
    arguments = {"path": "bundle.zip", "reader": reader.role} | change
    with pytest.raises(FeatureStoreError, match=message) as refusal:
        filled.export_dashboards(**arguments | {"path": tmp_path / arguments["path"]})
    assert "secret" not in str(refusal.value)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_the_embedded_server_must_have_a_port(tmp_path, monkeypatch):
    monkeypatch.setenv("FEATURESTORE_HOME", str(tmp_path / "home"))
    try:
        with FeatureStore() as store:
            store.create_reader("superset")
            with pytest.raises(FeatureStoreError, match="db start --port"):
                store.export_dashboards(tmp_path / "bundle.zip", "superset")
    finally:
        FeatureStore.stop_server()
