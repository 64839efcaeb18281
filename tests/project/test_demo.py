"""The demo's file is a starting point, and what the demo suggests works."""

import shlex

import pytest
from sqlalchemy import make_url

from featurestore import FeatureStore, demo
from featurestore.errors import FeatureStoreError
from tests.support.stores import output


def test_writing_the_project_never_replaces_an_edited_file(url, tmp_path):
    output(url, "demo", "--write", tmp_path / "mine")
    file = tmp_path / "mine" / "featurestore.toml"
    assert file.read_bytes() == demo.PROJECT.read_bytes()
    assert len(list(file.parent.glob("pairs/*.tsv"))) == 3
    file.write_text("# Mine.")
    with pytest.raises(FeatureStoreError, match="exists, so nothing was written"):
        demo.write_project(file.parent)
    assert file.read_text() == "# Mine."


@pytest.mark.slow
def test_suggestions_work_and_leave_the_users_store_alone(
    url, demo_url, new_database, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with new_database(demo_url) as started:
        monkeypatch.setattr(demo, "DATABASE", make_url(started).database)
        shown = output(url, "demo")
        commands = [
            line.split(" --demo ")[1]
            for line in shown.splitlines()
            if " --db " in line and " --demo " in line
        ]
        assert len(commands) >= 5
        for command in commands:
            assert output(url, "--demo", *shlex.split(command))
        with FeatureStore(started) as store:
            assert store.plan(demo.write_project(tmp_path / "copy")) == []
    with FeatureStore(url) as store:
        assert (store.sources(), store.training_sets(), store.models()) == ([], [], [])
