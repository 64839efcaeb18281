"""The views that read a dashboard's filters, queried by a reader in the way that Superset does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


@pytest.fixture(scope="module")
def filtered(ask):
    def read(view, **filters):
        conditions = [f"{column} IN ({quoted(value)})" for column, value in filters.items()]
        return ask(f"SELECT * FROM reports.{view} WHERE {' AND '.join(['TRUE', *conditions])}")

    return read


def test_a_pair_in_no_set_is_found_in_any_spelling(ask, filtered):
    assert ask("SELECT * FROM store.pairs WHERE 'pets' IN (x, y)") == []
    [pair] = filtered("explorer_pairs", x=" PETS", y="Dogs")
    assert (pair.x, pair.y, pair.sentences, pair.paths, pair.note) == (" PETS", "Dogs", 3, 2, "")
    paths = filtered("explorer_paths", x=" PETS", y="Dogs")
    assert [row[2:] for row in paths] == [("X >nmod_such_as> Y", 2), ("X <obj< chase >nsubj> Y", 1)]


def test_without_y_the_stored_partners_on_both_sides_are_listed(ask, filtered):
    stored = ask("SELECT * FROM reports.pairs WHERE x = 'bat'")
    before = {row.x for row in ask("SELECT x FROM store.pairs WHERE y = 'bat'")}
    found = {row.y: row[2:-1] for row in filtered("explorer_pairs", x="Bat")}
    assert set(found) == before | {row.y for row in stored} != {row.y for row in stored}
    assert all(found[row.y] == row[2:] for row in stored)


def test_the_sentences_and_contexts_that_are_counted_are_listed(ask, filtered):
    sentences = filtered("explorer_sentences", x="bat")
    contexts = filtered("explorer_contexts", x="bat")
    for pair in filtered("explorer_pairs", x="bat"):
        listed = [row for row in sentences if row.y == pair.y]
        assert len(listed) == pair.sentences
        assert sum(row.y == pair.y for row in contexts) == pair.shared_contexts
        paths = {path for row in listed if row.has_path for path in row.path.split("; ")}
        assert paths == {row.path for row in ask("SELECT * FROM features.paths('bat', %s)", pair.y)}
    assert {row.has_path for row in sentences} == {True, False}
    assert contexts


@pytest.mark.parametrize(
    ("filters", "note"),
    [
        ({}, "No X is applied"),
        ({"y": "dogs"}, "No X is applied"),
        ({"x": "pets"}, "No stored pair has this X"),
        ({"x": "pets", "y": "unseen"}, "Y does not occur"),
        ({"x": "cats", "y": "dogs"}, "They never occur in the same sentence"),
    ],
)
def test_empty_charts_have_a_reason(filtered, filters, note):
    [pair] = filtered("explorer_pairs", **filters)
    assert pair.note.startswith(note)
    for view in ("explorer_sentences", "explorer_paths", "explorer_contexts"):
        assert filtered(view, **filters) == []


PIECES = ["'", '"', "\\", "x = ", "y IN (", ")", "--", "%s", "$$", ";", " ", "\n", "犬", "a"]
awkward = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@given(x=awkward, y=awkward)
def test_a_filters_text_is_read_back_exactly(ask, x, y):
    statement = f"""
        SELECT reports.filter_value('x') AS "x's", reports.filter_value('y') AS y
        FROM (SELECT {quoted(x)} AS x, {quoted(y)} AS y) AS typed
        WHERE y IN ({quoted(y)}) AND typed."x" = {quoted(x)}
    """
    assert ask(statement) == [(x, y)]


@pytest.mark.parametrize(
    ("filters", "showing"),
    [
        ({"label": "up"}, "No training set is applied."),
        ({"set_name": "gone"}, "There is no set named gone."),
        ({"set_name": "demo", "label": "up"}, "demo, version 2. Label: up. No feature is applied."),
        ({"set_name": "demo", "label": "odd"}, "no training pair labelled odd"),
        ({"set_name": "demo", "feature": "tax_wup"}, "It has no feature tax_wup"),
    ],
)
def test_the_quality_dashboard_says_which_filters_are_applied(filtered, filters, showing):
    [row] = filtered("applied_filters", **filters)
    assert showing in row.showing


def test_long_names_fit_an_axis_and_stay_apart(ask):
    names = ["short", *(f"{'a' * 30}{n}{'z' * 30}" for n in range(20))]
    cut = [name for (name,) in ask("SELECT reports.axis_label(unnest(%s::text[]))", names)]
    assert cut[0] == "short"
    assert len(set(cut)) == len(names)
    assert max(map(len, cut)) <= 25
