"""Users' own groups, in SQL and in Python."""

import math

import pytest
from pandas.testing import assert_frame_equal

from featurestore import FeatureStore, FeatureStoreError, feature_group
from tests.support.corpora import write
from tests.support.databases import run
from tests.support.stores import counts, labelled_pairs, output, write_pairs

PAIRS = [("walking", "talking"), ("ox", "walk"), ("b", "a")]
RHYME = """
CREATE OR REPLACE FUNCTION rhyme(x text, y text) RETURNS TABLE (rhymes boolean, ratio numeric)
LANGUAGE sql AS $$ SELECT right(x, 3) = right(y, 3), length(x) / 2.0 WHERE x <> 'b' $$
"""
IN_A_FILE = """
from featurestore import feature_group

@feature_group({"size": (int, "Letters in x.")})
def sizes(pairs):
    return {"size": pairs.x.str.len()}
"""


def group_of(function, kind=float, column="mine", **options):
    return feature_group({column: (kind, "Mine.")}, **{"name": "own"} | options)(function)


def test_an_sql_group(store, url):
    run(url, RHYME)
    assert store.add_sql_group("rhyme", descriptions={"rhymes": "Same ending."}) == "rhyme"
    assert store.catalog("rhyme").description[0] == "Same ending."
    made = store.materialize("s", PAIRS, groups="rhyme,lexical")
    rows = run(url, "SELECT rhymes, ratio FROM training.s ORDER BY row_id")
    assert rows == [(1, 3.5), (0, 1), (None, None)]
    assert_frame_equal(made.transform(PAIRS), made.to_pandas()[made.columns])
    assert list(store.features(PAIRS, columns="ratio").columns[4:]) == ["ratio"]

    run(url, RHYME.replace("3", "2"))
    with pytest.raises(FeatureStoreError, match='"rhyme" was redefined'):
        made.transform(PAIRS)
    assert made.refresh().stale_because() == []
    store.drop_group("rhyme")
    run(url, "DROP FUNCTION rhyme")
    assert made.stale_because() == ['the group "rhyme" was removed']
    assert len(made.to_pandas()) == 3


def test_a_function_with_tags_and_an_awkward_name(store, url):
    name = '"My schema"."100%s {} :a"'
    run(
        url,
        f'CREATE SCHEMA "My schema"; CREATE FUNCTION {name}(x text, y text, a text, b text) '
        'RETURNS TABLE ("order" integer) LANGUAGE sql AS $$ SELECT length(a) $$',
    )
    store.add_sql_group(name, name="tagged")
    made = store.materialize("s", [("a", "b", "NNS", "NN")], groups="tagged")
    assert list(made.to_pandas()["order"]) == [3]
    assert made.compare(made).features[0].status == "same"


def test_unfit_sql_functions_are_refused(store, url):
    cases = {
        "numbers or booleans": "word text",
        "cannot name a column": '"Big" int',
        "has a column 'label'": "label int",
        "both have a column": "dist_cosine real",
    }
    for message, column in cases.items():
        run(
            url,
            "DROP FUNCTION IF EXISTS f; CREATE FUNCTION f(x text, y text) "
            f"RETURNS TABLE ({column}) LANGUAGE sql AS 'SELECT NULL::{column.split()[1]}'",
        )
        with pytest.raises(FeatureStoreError, match=message):
            store.add_sql_group("f")
    for name in ("absent", "f; DROP SCHEMA store", "", "a\0"):
        with pytest.raises(FeatureStoreError):
            store.add_sql_group(name)
    with pytest.raises(FeatureStoreError, match="None of your own"):
        store.drop_group("lexical")


def test_two_rows_for_a_pair_are_refused(store, url):
    run(url, RHYME.replace("WHERE", "FROM generate_series(1, 2) WHERE"))
    store.add_sql_group("rhyme")
    with pytest.raises(FeatureStoreError, match=r"at most one row.*rhyme"):
        store.materialize("s", PAIRS, groups="rhyme")
    assert store.training_sets() == []


def test_a_python_group(store, url):
    @feature_group({"longer": (bool, "x is longer."), "code": (int, "Of x's first letter.")})
    def shape(pairs):
        pairs = pairs.sort_values("y")
        return pairs.assign(longer=pairs.x.str.len() > 3, code=pairs.x.str[0].map(ord))

    pairs = labelled_pairs(600)
    store.add_group(shape)
    made = store.materialize("s", pairs, groups=["lexical", "shape"])
    frame = made.to_pandas()
    assert list(frame.code) == [ord(x[0]) for x, *_ in pairs]
    assert list(frame.longer) == [len(x) > 3 for x, *_ in pairs]
    assert_frame_equal(made.transform(pairs), frame[made.columns])
    assert list(store.catalog("shape").name) == ["longer", "code"]
    with FeatureStore(url) as other:
        assert other.training_set("s").to_pandas().equals(frame)
        with pytest.raises(FeatureStoreError, match="never holds code"):
            other.training_set("s").transform(PAIRS)


def test_missing_and_extreme_values(store):
    values = [None, math.nan, math.inf, -1e-300, 0.1]
    store.add_group(group_of(lambda pairs: {"mine": values}))
    made = store.materialize("s", [("a", "b")] * 5, groups="own")
    assert made.to_arrow()["mine"].to_pylist() == [None, None, *values[2:]]


def test_only_what_is_chosen_is_computed(store):
    store.add_group(group_of(lambda pairs: 1 / 0))
    assert len(store.materialize("s", PAIRS).columns) == 149
    with pytest.raises(FeatureStoreError, match=r"test_groups.py, line \d+.*ZeroDivisionError"):
        store.materialize("s", PAIRS, columns="mine")


def test_unfit_results_are_refused(store):
    results = [None, {"other": [1, 2, 3]}, {"mine": [1]}, {"mine": [0.5] * 3}, {"mine": "abc"}]
    functions = [lambda pairs, result=result: result for result in results]
    functions.append(lambda pairs: pairs.sort_values("x", ignore_index=True).assign(mine=1))
    for function in functions:
        store.add_group(group_of(function, int))
        with pytest.raises(FeatureStoreError, match="The group 'own'"):
            store.features(PAIRS, groups="own")


@pytest.mark.parametrize(
    "options",
    [{"name": "lexical"}, {"name": "Own"}, {"column": "c" * 64}, {"column": "x"}, {"kind": str}],
)
def test_unfit_declarations_are_refused(options):
    with pytest.raises(FeatureStoreError):
        group_of(lambda pairs: pairs, **options)


def test_a_version_follows_the_constants_and_helpers_that_the_code_uses(store, tmp_path):
    def version(limit, helper):
        code = IN_A_FILE.replace("pairs.x.str.len()", "[measure(x) for x in pairs.x]")
        code += f"LIMIT = {limit}\ndef measure(x):\n    return {helper}(len(x), LIMIT)\n"
        [group] = store.add_groups_from(write(tmp_path, "mine.py", code))
        return store.materialize("s", PAIRS, groups=group.group.name).lineage["groups"][0][
            "version"
        ]

    first = version(3, "min")
    assert version(3, "min") == first
    assert len({first, version(4, "min"), version(3, "max")}) == 3
    assert store.training_set("s_v1").stale_because() == ['the group "sizes" was redefined']


def test_a_constant_changed_in_a_notebook_is_noticed(store):
    limit = 1
    store.add_group(group_of(lambda pairs: {"mine": [limit] * len(pairs)}))
    first = store.materialize("s", PAIRS, groups="own")
    limit = 2
    with pytest.raises(FeatureStoreError, match='"own" was redefined'):
        first.transform(PAIRS)
    assert list(first.refresh().transform(PAIRS).mine) == [2, 2, 2]


def test_a_version_ignores_what_the_code_itself_changes(store):
    calls, cache = 0, {}

    def counting(pairs):
        nonlocal calls
        calls += 1
        return {"mine": [cache.setdefault(x, len(x)) for x in pairs.x]}

    store.add_group(group_of(counting))
    assert list(store.materialize("s", PAIRS, groups="own").transform(PAIRS).mine) == [7, 2, 1]
    assert calls > 1


def test_a_group_with_a_connection_depends_on_the_sources(store, tmp_path):
    def sources(pairs, connection):
        found = connection.exec_driver_sql("SELECT count(*) FROM store.sources").scalar()
        return {"mine": [found] * len(pairs)}

    store.add_group(group_of(sources))
    made = store.materialize("s", PAIRS, groups="own")
    store.load_frequencies(write(tmp_path, "counts.txt", counts(0)))
    assert made.stale_because()
    assert list(made.refresh().to_pandas().mine) == [1, 1, 1]


def test_the_commands(url, tmp_path):
    run(url, RHYME)
    assert "Added the group rhyme" in output(url, "groups", "add", "rhyme")
    pairs, code = write_pairs(tmp_path, "pairs.tsv", PAIRS), write(tmp_path, "mine.py", IN_A_FILE)
    output(url, "materialize", "s", pairs, "--groups", "rhyme,sizes", "--python", code)
    assert run(url, "SELECT rhymes, size FROM training.s WHERE row_id = 0") == [(1, 7)]
    assert "version 2" in output(url, "sets", "refresh", "s", "--python", code)
    output(url, "groups", "drop", "rhyme")
    assert "rhymes" not in output(url, "catalog")
    broken = write(tmp_path, "broken.py", "import math\nmath.tau(\n")
    with pytest.raises(FeatureStoreError, match=r"broken.py, line 2.*SyntaxError"):
        output(url, "materialize", "s", pairs, "--python", broken)
