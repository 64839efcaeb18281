"""The Superset bundle, as a file."""

import re
import zipfile

import pytest
import yaml
from sqlalchemy import make_url

from featurestore import FeatureStore, FeatureStoreError
from featurestore.reports.dashboards import DASHBOARDS
from tests.support.databases import changed
from tests.support.stores import output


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
    store = f"{own.database} as {reader.role} at db.example.org:6543"
    assert titles == [f"{board.title}: {store}" for board in DASHBOARDS]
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
        ({"port": 70000}, "is not a port"),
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
