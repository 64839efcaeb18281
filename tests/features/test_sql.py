"""What the SQL promises beside its values: one normal form, limits, NULLs and sound plans."""

import json
import math
import sys
from collections import Counter

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st
from psycopg import sql

from featurestore import FeatureStoreError
from featurestore.db.consistent_reads import tune_for_batches
from featurestore.db.driver import driver
from featurestore.db.schema.catalog import thesis_groups
from featurestore.features.pair_input import as_pair_table
from featurestore.features.query import feature_query
from featurestore.features.selection import choose
from featurestore.text import normalize
from tests.support.corpora import write
from tests.support.stores import WORDS, corpus, load_everything, output

COLUMNS = [column.name for group in thesis_groups() for column in group.columns]
AWKWARD = "AaZΣσİIẞßÅÅÉe\u0301\u030cJǅ'.:\u00ad \t\n\u00a0\u2003\u3000\x1c\x85😀_\\%"


@pytest.fixture
def connection(url):
    with psycopg.connect(url, autocommit=True) as connection:
        yield connection


@given(st.lists(st.text(AWKWARD, max_size=8), max_size=40))
def test_sql_and_python_share_one_normal_form(connection, texts):
    query = "SELECT ARRAY(SELECT features.normal_form(unnest(%s::text[])))"
    assert connection.execute(query, [texts]).fetchone()[0] == [normalize(t) for t in texts]


def test_every_character_with_case_or_white_space_normalizes_alike(connection):
    every = map(chr, range(1, sys.maxunicode + 1))
    texts = [f"a{c}b" for c in every if c.lower() != c or c.isspace()]
    query = "SELECT ARRAY(SELECT features.normal_form(unnest(%s::text[])))"
    assert connection.execute(query, [texts]).fetchone()[0] == [normalize(t) for t in texts]


def test_groups_without_sources_are_null(store):
    values = store.pair("dog", "dogs")
    assert list(values) == COLUMNS
    assert len(values) == 149
    assert {name[:4] for name, value in values.items() if value is not None} == {"lex_"}


def test_a_null_side_keeps_its_row(connection, url, tmp_path):
    load_everything(url, tmp_path)
    assert connection.execute("SELECT * FROM features.pair(NULL, 'bat')").fetchall() == [
        (None,) * 149
    ]
    assert connection.execute("SELECT * FROM features.sparse('bat', NULL)").fetchall() == []


def test_the_length_limit(store):
    assert store.pair("é" * 255, " " * 9 + "x" * 255)["lex_levenshtein"] == 255
    with pytest.raises(FeatureStoreError, match="may have 255 characters"):
        store.pair("x" * 256, "y")
    with pytest.raises(FeatureStoreError, match="is empty"):
        store.pair(" ", "y")
    for rows in (1, 100):
        with pytest.raises(FeatureStoreError, match=f"Row {rows} .* y has 256"):
            store.features([("a", "b")] * rows + [("a", "é" * 256)])


def test_reading_needs_no_writes_and_no_search_path(connection, url, tmp_path):
    load_everything(url, tmp_path)
    connection.execute("SET default_transaction_read_only = on; SET search_path = ''")
    for function in ("pair", "sparse"):
        query = f"SELECT * FROM features.{function}('bat and cat', 'dog hen gull fog')"
        assert connection.execute(query).fetchall()
    assert connection.execute("SELECT * FROM features.paths('quagga', 'zebra')").fetchall() == [
        ("X >vocative> Y", 1)
    ]


@pytest.mark.parametrize("groups", ["thesis", "lexical", "paraphrase"])
def test_a_batch_finds_its_sides_by_hashing(store, groups):
    """Under a bad guess the planner scans all sides for each pair, which is quadratic."""
    pairs = as_pair_table([(f"a{n}", f"b{n}") for n in range(3000)])
    with store.database.begin() as connection:
        tune_for_batches(connection)
        query = feature_query(choose(connection, {}, groups), pairs)
        plan = [line for (line,) in driver(connection).execute(sql.SQL("EXPLAIN ") + query)]
    assert sum("Hash Cond" in line and ".given" in line for line in plan) == 2


def test_show(url, store, tmp_path):
    assert "no wordnet source is loaded" in output(url, "show", "[red]a", "b")
    load_everything(url, tmp_path)
    shown = output(url, "show", "quagga", "zebra")
    assert "X >vocative> Y" in shown
    assert len(shown.splitlines()) < 25
    x, y = WORDS[:2]
    assert json.loads(output(url, "show", x, y, "--json")) == store.pair(x, y)


def test_a_pair_in_too_many_sentences_is_refused(connection, url, tmp_path):
    load_everything(url, tmp_path)
    query = "SELECT pat_sentences FROM features.pair('and', 'bat')"
    [(sentences,)] = connection.execute(query)
    connection.execute(f"SET featurestore.max_shared_sentences = {sentences}")
    assert connection.execute(query).fetchone() == (sentences,)
    connection.execute(f"SET featurestore.max_shared_sentences = {sentences - 1}")
    with pytest.raises(psycopg.errors.RaiseException, match=f"'and', 'bat' share {sentences} "):
        connection.execute(query)


@pytest.mark.parametrize("scaled", [WORDS[:1], WORDS[:2], WORDS])
def test_huge_counts_give_what_summing_every_context_gives(connection, store, tmp_path, scaled):
    store.load_corpus(write(tmp_path, "corpus.conllu", corpus(0, 6000)))
    scale = """
        UPDATE store.context_vectors
        SET counts = ARRAY(SELECT unnest(counts) * 5000000001), total = total * 5000000001,
            squares = squares * 5000000001 * 5000000001
        WHERE word_id IN (SELECT id FROM store.words WHERE word = ANY(%s))
    """
    connection.execute(scale, [scaled])
    vectors = {word: Counter() for word in WORDS}
    entries = """
        SELECT word, unnest(keys), unnest(counts)
        FROM store.context_vectors JOIN store.words ON id = word_id WHERE word = ANY(%s)
    """
    for word, key, count in connection.execute(entries, [WORDS]):
        vectors[word][key] = count
    ids = dict(connection.execute("SELECT word, id FROM store.words").fetchall())

    def vector(phrase):
        summed = sum((vectors[word] for word in phrase.split()), Counter())
        own = {ids[word] for word in phrase.split()}
        return {key: count for key, count in summed.items() if key >> 32 not in own}

    for pair in [("bat bog", "ben bull cat"), ("bat bog ben", "bog cog")]:
        x, y = map(vector, pair)
        product = sum(x[key] * y[key] for key in x.keys() & y.keys())
        found = store.pair(*pair)
        assert (found["dist_numx"], found["dist_intersection"]) == (len(x), len(x.keys() & y))
        cosine = product / math.hypot(*x.values()) / math.hypot(*y.values())
        assert found["dist_cosine"] == pytest.approx(cosine, rel=1e-9)
