"""Pivoting, and rules on their way back out."""

import math
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from featurestore import FeatureStoreError
from featurestore.readers.ppdb.keys import NUMBER_COLUMNS
from tests.reference.pivoting import brute_force, relative_frequencies
from tests.support.lexicons import derived, rows, rule, write

LINKS = st.lists(st.tuples(st.sampled_from("abcde"), st.sampled_from("uvwx")), max_size=15)


@settings(max_examples=8)
@given(LINKS, LINKS)
def test_bitext_and_dictionaries_match_brute_force(store, tmp_path, seen, listed):
    seen, listed = [("a", "u"), ("b", "u"), *seen], [("a", "u"), *listed]
    # Bitext in two parts adds up, while an entry in two dictionaries counts once.
    for name, part in {"one": seen[::2], "two": seen[1::2]}.items():
        path = write(tmp_path / name, *(f"{e} {name}\t{f}\t0-0" for e, f in part))
        store.load_translations(path, "de", max_words=1)
    store.load_translations(write(tmp_path / "all", *map(" ".join, listed)), "fr")
    store.load_translations(write(tmp_path / "again", *map("\t".join, listed[:3])), "fr")
    store.pivot(min_probability=0)
    expected = brute_force([*map(relative_frequencies, [Counter(seen), Counter(set(listed))])])
    assert derived(store) == pytest.approx(expected)
    assert derived(store, "neglogp_x_given_y") == pytest.approx(
        {(x, y): expected[y, x] for x, y in expected}
    )
    for name in ("pivot", "one-de", "two-de", "all-fr", "again-fr"):
        store.unload(name)


@pytest.fixture
def table(store, tmp_path):
    lines = [
        "gross ||| big ||| 0.8 0.5 0.6 0.4",
        "gross ||| very large ||| 0.5 0.3 0.3 0.2",
        "gross ||| tall ||| 0.1 0.1 0.1 0.1",
        "riesig ||| big ||| 0.2 0.1 0.25 0.1",
        "riesig ||| very large ||| 0.5 0.2 0.75 0.5",
    ]
    store.load_translations(write(tmp_path / "table", *lines), "de", licence="CC0")
    return lines


@pytest.mark.usefixtures("table")
def test_a_derived_rule_has_the_features_that_can_be_computed(store):
    source = store.pivot().source
    assert (source.kind, source.derived, source.licence) == ("ppdb", True, "CC0")
    assert [parent["name"] for parent in source.settings["derived_from"]] == ["table-de"]
    query = f"SELECT {', '.join(NUMBER_COLUMNS)} FROM store.ppdb_rules WHERE x = 'big' ORDER BY y"
    values = zip(NUMBER_COLUMNS, rows(store, query)[1], strict=True)
    assert {name: value for name, value in values if value is not None} == pytest.approx(
        {
            "neglogp_y_given_x": -math.log(0.8 * 0.3 + 0.2 * 0.75),
            "neglogp_x_given_y": -math.log(0.5 * 0.6 + 0.5 * 0.25),
            "lex_y_given_x": -math.log(0.5 * 0.2 + 0.1 * 0.5),
            "lex_x_given_y": -math.log(0.3 * 0.4 + 0.2 * 0.1),
            "source_words": 1,
            "target_words": 2,
            "word_count_diff": 1,
            "word_len_diff": 1.5,
            "word_log_cr": math.log(2),
            "char_count_diff": 7,
            "char_log_cr": math.log(10 / 3),
            **dict.fromkeys(["contains_x", "lexical", "monotonic", "phrase_penalty"], 1),
            **dict.fromkeys(["abstract", "adjacent", "glue_rule", "identity"], 0),
            "source_terminals_but_no_target": 0,
            "target_terminals_but_no_source": 0,
        }
    )


def test_a_table_loaded_twice_counts_once(store, tmp_path, table):
    store.pivot()
    alone = derived(store)
    store.unload("pivot")
    store.load_translations(write(tmp_path / "part", *table[:2]), "de")
    store.load_translations(write(tmp_path / "words", "big gross"), "de")
    store.pivot()
    assert derived(store) == pytest.approx(alone)


@pytest.mark.usefixtures("table")
@pytest.mark.parametrize(
    ("pruning", "kept"),
    [
        ({}, ["very large", "tall"]),
        ({"top": 1}, ["very large"]),
        ({"fanout": 2}, ["very large"]),
        ({"min_probability": 0.1}, ["very large"]),
        ({"max_words": 1}, ["tall"]),
    ],
)
def test_pruning(store, pruning, kept):
    store.pivot(**pruning)
    assert [found.y for found in store.paraphrases("Big")] == kept


def test_a_very_common_pivot_does_not_explode(store, tmp_path):
    lines = [f"word{number} de" for number in range(5000)]
    store.load_translations(write(tmp_path / "words", *lines, "sofa divan", "couch divan"), "fr")
    store.pivot(min_probability=0)
    assert derived(store) == pytest.approx({("sofa", "couch"): 0.5, ("couch", "sofa"): 0.5})


def test_rare_phrase_pairs_can_be_passed_over(store, tmp_path):
    lines = [f"{word}\tdivan\t0-0" for word in ["sofa", "sofa", "couch", "couch", "the"]]
    store.load_translations(write(tmp_path / "text", *lines), "fr")
    store.pivot(min_count=2)
    assert derived(store) == pytest.approx({("sofa", "couch"): 0.4, ("couch", "sofa"): 0.4})


@pytest.mark.usefixtures("table")
def test_a_real_rule_wins(store, tmp_path):
    store.pivot()
    store.load_ppdb(write(tmp_path / "real", rule("big", "tall", "p(e|f)=9")))
    assert store.features([("big", "tall")])["ppdb_neglogp_y_given_x"].tolist() == [9]
    assert [found.source for found in store.paraphrases("big")] == ["real", "pivot"]


@pytest.mark.usefixtures("table")
def test_pivoting_again(store):
    store.pivot()
    assert not store.pivot(languages="DE").loaded
    for options, message in [
        ({"top": 1}, "Give --replace pivot"),
        ({"languages": ["fr"]}, "No translations in fr"),
        ({"name": "none", "min_probability": 1}, "found no rules"),
        ({"fanout": 0}, "--fanout is from 1"),
    ]:
        with pytest.raises(FeatureStoreError, match=message):
            store.pivot(**options)
    assert store.pivot(top=1, replace="pivot").replaced.name == "pivot"
    assert [source.settings["top"] for source in store.sources(retired=True) if source.derived] == [
        1
    ]


@pytest.mark.usefixtures("table")
def test_exports_load_back_unchanged(store, tmp_path):
    store.pivot()
    line = "[S] ||| [NP,1] Ran ||| [NP,1] fled ||| -logp(e2|e1)=1e-7 Odd=NA Z=10 ||| 0-0 ||| Equal"
    store.load_ppdb(write(tmp_path / "real", line, rule("a", "b", "p(e|f)=100")))
    columns = ", ".join(["lhs", "x", "y", "alignment", "entailment", "other", *NUMBER_COLUMNS])
    for name, out in [("pivot", "out.gz"), ("real", "out.txt")]:
        count = store.export_ppdb(name, tmp_path / out)
        assert store.load_ppdb(tmp_path / out, name=out).source.row_counts == {"rules": count}
        query = f"SELECT {columns} FROM store.ppdb_rules JOIN store.sources ON id = source_id"
        before, after = (
            rows(store, f"{query} WHERE name = '{source}' ORDER BY x, y") for source in (name, out)
        )
        assert before == after
    assert (tmp_path / "out.txt").read_text().startswith("[S] ||| [NP,1] ran ||| [NP,1] fled |||")
    with pytest.raises(FeatureStoreError, match="The store has: out"):
        store.export_ppdb("table-de", tmp_path / "out.txt")
    with pytest.raises(FeatureStoreError, match="Cannot write"):
        store.export_ppdb("pivot", tmp_path / "missing" / "out.txt")


@pytest.mark.usefixtures("table")
def test_unloading_translations_takes_them_out_of_the_rules(store, tmp_path):
    store.pivot(name="rules", top=1)
    alone = derived(store)
    store.load_translations(write(tmp_path / "words", "owl hibou", "owlet hibou"), "fr", name="fr")
    store.pivot(top=1, replace="rules")
    store.load_translations(write(tmp_path / "later", "cat gato", "puss gato"), "es")
    # The rules were made from this source's earlier content.
    store.load_translations(write(tmp_path / "words", "owl chouette"), "fr", replace="fr")
    store.create_snapshot("live", sources=["rules"])
    with pytest.raises(FeatureStoreError, match="needed by the snapshot live"):
        store.unload("fr")
    store.drop_snapshot("live")
    store.unload("fr")
    assert derived(store) == alone
    store.unload("table-de")
    assert derived(store) == {}
    assert store.unload("rules").source.row_counts == {"rules": 0}
