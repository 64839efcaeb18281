"""One pair, a few and a batch take different plans, and must give the same values."""

import re

import numpy as np
import pandas as pd
import psycopg
import pytest

from featurestore import FeatureStore, feature_group
from featurestore.db.binary_copy import array_length, decode_arrays
from featurestore.db.consistent_reads import consistent_read
from featurestore.db.schema.catalog import builtin_groups
from featurestore.db.schema.templates import sql_groups
from featurestore.features import serving
from featurestore.features.pair_input import as_pair_table
from featurestore.features.retrieval import compute
from featurestore.features.selection import choose
from tests.support.stores import labelled_pairs
from tests.support.wordnets import write_wordnet

PAIRS = pd.DataFrame(
    [*labelled_pairs(5), ("Null", "bat and cat", "no")],
    columns=["x", "y", "label"],
    index=list("uvwxyz"),
).assign(tags_x=["NN", None] * 3, tags_y=["NN", None] * 3)


@pytest.fixture(scope="module")
def loaded(new_database, loaded_template, tmp_path_factory):
    with new_database(loaded_template) as url, FeatureStore(url) as store:
        store.load_wordnet(write_wordnet(tmp_path_factory.mktemp("routes") / "wordnet", 0))
        yield store


@pytest.fixture
def connection(loaded):
    with psycopg.connect(loaded.database.url) as connection:
        yield connection
        connection.rollback()


@pytest.mark.parametrize(
    "choice",
    [
        {},
        {"groups": sql_groups()[::-1]},
        {"groups": "hearst", "columns": ["lex_poseq", "wn_oov_n", "inc_invcl"]},
        {"groups": "distributional", "min_context_count": 1},
    ],
)
def test_a_few_pairs_give_the_frame_that_a_batch_gives(loaded, choice, monkeypatch):
    few = [loaded.features(rows, **choice) for rows in (PAIRS, PAIRS[:1])]
    monkeypatch.setattr(serving, "FEW", 0)
    for rows, frame in zip((PAIRS, PAIRS[:1]), few, strict=True):
        pd.testing.assert_frame_equal(frame, loaded.features(rows, **choice), check_exact=True)


def test_small_frames_share_no_memory(loaded):
    first, second = (loaded.features([pair]) for pair in (("a", "b"), ("a", "bcd")))
    assert [frame["lex_levenshtein"][0] for frame in (first, second)] == [1, 3]


def test_a_few_pairs_with_sparse_features_and_a_python_group(loaded, monkeypatch):
    @feature_group(columns={"x_length": (int, "Characters in x.")})
    def lengths(pairs):
        return {"x_length": pairs["x"].str.len()}

    def computed():
        with consistent_read(loaded.database) as read:
            groups = ["hearst", "lengths", "thesis"]
            selection = choose(read.connection, {"lengths": lengths}, groups)
            table = compute(read, selection, as_pair_table(PAIRS))
        lists = (table[name].to_pylist() for name in ("sparse_names", "sparse_values"))
        sparse = [dict(zip(*row, strict=True)) for row in zip(*lists, strict=True)]
        return table.schema, table.select(selection.column_names).to_pylist(), sparse

    few = computed()
    monkeypatch.setattr(serving, "FEW", 0)
    assert few == computed()


def test_constants_take_the_cached_plan_and_a_join_the_inlined_one(connection):
    def run(query):
        plan = "\n".join(line for (line,) in connection.execute(f"EXPLAIN ANALYZE {query}"))
        return connection.execute(query).fetchall(), plan

    connection.execute("CREATE TEMP TABLE t AS SELECT 'bat' AS x, 'cat' AS y")
    constant, constant_plan = run("SELECT * FROM features.pair('bat', 'cat')")
    joined, join_plan = run("SELECT f.* FROM t, features.pair(t.x, t.y) AS f")
    assert constant == joined
    assert len(constant) == 1
    assert "pair_cached" in constant_plan
    assert "Nested Loop" not in constant_plan
    assert re.search("pair_cached.*never executed", join_plan)


@pytest.mark.parametrize(
    "query",
    ["SELECT * FROM features.pairs", "SELECT * FROM store.pairs AS p, features.pair(p.x, p.y)"],
)
def test_thousands_of_pairs_are_not_worth_compiling(connection, query):
    connection.execute(
        "INSERT INTO store.pairs (x, y) SELECT 'a' || n, 'b' FROM generate_series(1, 5000) AS n; "
        "ANALYZE store.pairs"
    )
    [[[explained]]] = connection.execute(f"EXPLAIN (FORMAT json) {query}")
    assert explained["Plan"]["Total Cost"] < 100_000 / 10  # The default jit_above_cost.


@pytest.mark.parametrize("rows", ["features.pairs", "store.pairs AS p, features.pair(p.x, p.y)"])
def test_only_the_groups_that_a_query_reads_are_computed(connection, rows):
    plan = str(connection.execute(f"EXPLAIN SELECT wn_forward_n FROM {rows}").fetchall())
    assert "wordnet" in plan
    assert "ppdb_rules" not in plan


def test_the_sides_of_the_inclusion_group_are_inlined(connection):
    query = "EXPLAIN SELECT * FROM engine.inclusion_batch('{bat}', '{cat}')"
    assert "ppmi_side" not in str(connection.execute(query).fetchall())


@pytest.mark.parametrize("name", sql_groups())
def test_the_catalog_lists_what_a_function_returns(connection, name):
    found = connection.execute(f"SELECT * FROM features.{name}('bat', 'cat')")
    assert [c.name for c in found.description] == [c.name for c in builtin_groups()[name].columns]
    assert len(found.fetchall()) == 1


def test_binary_arrays_are_decoded(connection):
    query = "SELECT array_send(a::bigint[]) FROM unnest(%s::text[]) AS a"
    arrays = ["{-1,9007199254740993}", "{}", "{3}", "{1,NULL,NULL,NULL}"]
    *sent, with_nulls = (array for (array,) in connection.execute(query, [arrays]))
    assert decode_arrays(sent, np.int64).tolist() == [-1, 2**53 + 1, 3]
    assert [array_length(array) for array in sent] == [2, 0, 1]
    with pytest.raises(ValueError, match="NULL"):
        decode_arrays([with_nulls], np.int64)
