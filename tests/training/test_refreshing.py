"""A refresh gives today's values, also where the store cannot see that they have changed."""

import os

from featurestore import feature_group


@feature_group({"is_listed": (bool, "Whether x is on a list outside the store.")})
def listed(pairs):
    return {"is_listed": pairs.x == os.environ["LISTED_WORD"]}


def test_a_refresh_computes_a_users_group_again(store, monkeypatch):
    monkeypatch.setenv("LISTED_WORD", "none")
    store.add_group(listed)
    words = [f"word{number}" for number in range(500)]
    made = store.materialize("s", [(word, "y") for word in words], groups=["overlap", "listed"])
    for word in words:  # Find a change that the set's sample of pairs does not show.
        monkeypatch.setenv("LISTED_WORD", word)
        if not made.stale_because():
            break
    refreshed = made.refresh()
    assert list(refreshed.to_pandas().query("is_listed == 1").x) == [word]
    assert refreshed.record.settings["copied_groups"] == ["overlap"]
