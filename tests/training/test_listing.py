"""A long list of sets stays readable."""

from datetime import UTC, datetime

from featurestore import FeatureStore
from featurestore.training.versions import Listing
from tests.support import stores


def test_a_hundred_versions_fit_on_a_screen(url, monkeypatch):
    reasons = [f'the corpus source "night-{night}" was loaded' for night in range(30)]
    now = datetime.now(UTC)
    versions = [Listing("nightly", number, now, 10, 5, [], reasons) for number in range(1, 101)]
    versions.append(Listing("once", 1, now, 10, 5, [], []))
    monkeypatch.setattr(FeatureStore, "training_sets", lambda store: versions)
    lines = stores.output(url, "sets").splitlines()
    assert [line.split()[1] for line in lines[2:-1]] == ["98", "99", "100", "1"]
    assert "and 29 more changes" in lines[2]
    assert "not shown: 97" in lines[-1]
    assert stores.output(url, "sets", "list", "--all").count("night-29") == 100
