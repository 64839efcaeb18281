"""The readable views and functions, as a reader sees them."""

from collections import Counter, defaultdict

import psycopg
import pytest

from tests.support.cookbook import recipes
from tests.support.corpora import conll, query, stored_contexts, write
from tests.support.databases import role_name
from tests.support.stores import WORDS

MEASURES = ("cosine", "jaccard", "lin", "weeds", "clarke", "balprec", "intersection")

UNCOMMENTED = """
WITH public AS (
    SELECT oid, nspname FROM pg_namespace
    WHERE nspname IN ('store', 'features', 'training', 'reports')
), relations AS (
    SELECT oid FROM pg_class
    WHERE relnamespace IN (SELECT oid FROM public) AND relkind IN ('r', 'v', 'm', 'p')
)
SELECT name FROM (
    SELECT nspname::text, obj_description(oid, 'pg_namespace') FROM public
    UNION ALL SELECT oid::regclass::text, obj_description(oid, 'pg_class') FROM relations
    UNION ALL
    SELECT attrelid::regclass || '.' || attname, col_description(attrelid, attnum)
    FROM pg_attribute
    WHERE attrelid IN (SELECT oid FROM relations) AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT oid::regprocedure::text, obj_description(oid, 'pg_proc')
    FROM pg_proc WHERE pronamespace IN (SELECT oid FROM public)
) AS objects (name, comment)
WHERE coalesce(comment, '') = ''
"""


def test_every_public_object_and_column_has_a_comment(ask):
    assert ask(UNCOMMENTED) == []


def test_the_check_for_comments_finds_what_lacks_one(store):
    with store.engine.begin() as connection:
        connection.exec_driver_sql("CREATE VIEW reports.bare AS SELECT 1 AS one")
    assert {("reports.bare",), ("reports.bare.one",)} <= set(query(store, UNCOMMENTED))


def test_every_view_can_be_read_in_an_empty_store_and_a_full_one(store, ask):
    views = "SELECT schemaname || '.' || viewname FROM pg_views WHERE schemaname IN "
    names = [name for (name,) in ask(f"{views} ('features', 'reports')")]
    assert {"features.contexts", "reports.coverage"} <= set(names)
    for name in names:
        assert len(query(store, f"TABLE {name} LIMIT 1")) <= len(ask(f"TABLE {name} LIMIT 1"))


def test_words_come_from_corpora_and_lists(changeable, tmp_path):
    for name in ("a", "b"):
        changeable.load_frequencies(write(tmp_path, name, f"unseen\t4\npets\t1\n{name}\t1\n"))
    words = "SELECT * FROM features.words WHERE word IN ('pets', 'unseen') ORDER BY word"
    assert query(changeable, words) == [("pets", 2, 4, 4, 0), ("unseen", 8, 0, 0, 0)]


def test_contexts_spell_out_every_stored_count(filled, ask):
    rows = ask("TABLE features.contexts")
    found = {(r.word, r.relation, r.role[:3], r.other_word): r.count for r in rows}
    assert len(found) == len(rows)
    assert found == stored_contexts(filled, "contexts")
    assert ("pets", "nmod_such_as:gov:dogs", "nmod_such_as", "governor", "dogs", 2) in rows


def test_a_translation_in_two_sources_is_listed_once(changeable, tmp_path):
    for name in ("a", "b"):
        path = write(tmp_path, f"{name}.txt", f"ship\tSchiff\n{name}\t{name}\n")
        changeable.load_translations(path, "de", name=name)
    found = query(changeable, "SELECT * FROM features.translations WHERE phrase = 'ship'")
    assert found == [("ship", "de", "schiff", None, None)]


def test_paraphrases_name_their_source(ask):
    rules = ask("SELECT x, y, ppdb2_score, 'rules' FROM store.ppdb_rules")
    listed = ask("SELECT phrase, paraphrase, score, source FROM features.paraphrases")
    assert Counter(listed) == Counter(rules)


def test_sentences_keep_their_spelling(ask):
    assert (
        ask("SELECT * FROM features.sentences('SUCH  as', 2)")
        == [("textbook", "Pets such as Dogs")] * 2
    )
    assert len(ask("SELECT * FROM features.sentences('pets', NULL)")) == 4
    assert ask("SELECT * FROM features.sentences('as such')") == []


@pytest.mark.parametrize("pair", [("bat", "bog"), ("bat", "bat"), ("Hot dogs", "pets")])
def test_each_path_has_as_many_sentences_as_its_count(ask, pair):
    sentences = ask("SELECT * FROM features.path_sentences(%s, %s)", *pair)
    counts = ask("SELECT * FROM features.paths(%s, %s)", *pair)
    assert list(Counter(row.path for row in sentences).items()) == counts != []
    assert all(side.lower() in row.sentence for row in sentences for side in pair)


@pytest.mark.parametrize("pair", [("bat", "bog"), ("bat cat", "one two three bog")])
def test_shared_contexts_are_those_behind_the_features(ask, pair):
    shared = ask("SELECT * FROM features.shared_contexts(%s, %s)", *pair)
    [features] = ask("SELECT * FROM features.distributional(%s, %s)", *pair)
    assert len(shared) == features.dist_intersection
    if shared:
        clarke = sum(min(row.count_x, row.count_y) for row in shared)
        weeds = sum(row.count_x for row in shared)
        assert clarke / weeds == pytest.approx(features.dist_clarke / features.dist_weeds)
    assert shared or " " in pair[0]


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("phrase", ["bat", "hull", "bog cat", "unknown"])
def test_neighbours_equal_a_comparison_with_every_word(ask, phrase, measure):
    everyone = f"""
        SELECT w.word, d.dist_{measure} AS score, d.dist_intersection
        FROM store.words AS w, features.distributional(%s, w.word) AS d
        WHERE d.dist_intersection > 0 AND w.word <> %s ORDER BY 2 DESC, 1
    """
    expected = ask(everyone, phrase, phrase)
    assert bool(expected) == (phrase != "unknown")
    assert ask("SELECT * FROM features.neighbours(%s, %s, NULL)", phrase, measure) == expected
    nearest = "SELECT * FROM features.neighbours(%s, %s, 3)"
    assert ask(nearest, phrase.upper(), f"dist_{measure}") == expected[:3]


def test_neighbours_read_only_the_vectors_of_words_that_share_a_context(store, tmp_path):
    strangers = [f"a{n}/0/root b{n}/1/obj" for n in range(2000)]
    sentences = ["eat/0/root figs/1/obj", "eat/0/root dates/1/obj", *strangers] * 3
    store.load_corpus(write(tmp_path, "corpus.conllu", conll(*sentences)))
    read = """
        SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables
        WHERE relname = 'context_vectors'
    """
    with psycopg.connect(store.database.url) as connection:
        found = connection.execute("SELECT * FROM features.neighbours('figs')").fetchall()
        assert found == [("dates", 1, 1)]
        assert connection.execute(read).fetchone()[0] < 10


def test_a_path_mines_hypernyms(ask):
    expected = [("pets", "dogs", 2), ("pets", "cats", 1)]
    assert ask("SELECT * FROM features.path_pairs('X >nmod_such_as> Y')") == expected
    assert ask("SELECT * FROM features.path_pairs('x  >NMOD_such_as>  y ')") == expected
    assert ask("SELECT * FROM features.path_pairs('X >unknown> Y')") == []
    assert ask("SELECT * FROM features.path_pairs('X <nsubj< unknown >obj> Y')") == []


def test_the_pairs_of_a_path_are_those_whose_paths_include_it(ask):
    expected = defaultdict(set)
    for row in ask(
        "SELECT a.word AS x, b.word AS y, p.* "
        "FROM store.words AS a, store.words AS b, features.paths(a.word, b.word) AS p"
    ):
        expected[row.path].add((row.x, row.y, row.sentences))
    by_shape = defaultdict(list)
    for path in sorted(expected):
        by_shape[path.count("<"), path.count(">")].append(path)
    assert len(by_shape) == 14
    for paths in by_shape.values():
        for path in paths[:: len(paths) // 6 + 1]:
            assert set(ask("SELECT * FROM features.path_pairs(%s)", path)) == expected[path], path


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("neighbours('bat', 'euclid')", "'euclid' is no measure. Choose from cosine"),
        ("neighbours('unknown', 'euclid')", "is no measure"),
        ("path_pairs('')", "is no path"),
        ("path_pairs('X such as Y')", "is no path"),
        ("path_pairs('X >obj> bat <obj< Y')", "is no path"),
        ("path_pairs('Y >obj> X')", "is no path"),
        (f"path_pairs('X{' >obj> bat' * 4} >obj> Y')", "is no path"),
    ],
)
def test_a_mistake_is_explained(ask, call, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        ask(f"SELECT * FROM features.{call}")


def test_null_finds_nothing(ask):
    for name in ("senses", "relatives", "sentences", "neighbours", "path_pairs"):
        assert ask(f"SELECT * FROM features.{name}(NULL)") == []
    for name in ("shared_contexts", "path_sentences"):
        assert ask(f"SELECT * FROM features.{name}('bat', NULL)") == []


def plan(store, statement):
    return "\n".join(line for (line,) in query(store, f"EXPLAIN (VERBOSE) {statement}"))


def test_two_columns_compute_only_their_groups(filled):
    signs = {
        "lex_levenshtein": "levenshtein",
        "wn_forward_n": "wordnet_entries",
        "dist_cosine": "context_vectors",
        "pat_paths": "postings",
        "ppdb_found": "ppdb_rules",
        "trans_xmax": "store.translation",
    }
    columns = list(signs)
    for chosen in zip(columns, columns[1:] + columns[:1], strict=True):
        steps = plan(filled, f"SELECT {', '.join(chosen)} FROM features.pairs")
        assert {column for column, sign in signs.items() if sign in steps} == set(chosen)


@pytest.mark.parametrize("side", ["x", "y"])
def test_filters_on_pairs_use_an_index(changeable, side):
    with changeable.engine.begin() as connection:
        connection.exec_driver_sql(
            "INSERT INTO store.pairs (x, y) SELECT n, -n FROM generate_series(1, 20000) AS n; "
            "ANALYZE store.pairs"
        )
    for view in ("pairs", "pair_sentences", "pair_contexts"):
        for relation in {"features.pairs", f"reports.{view}"}:
            steps = plan(changeable, f"SELECT * FROM {relation} WHERE {side} = '{WORDS[0]}'")
            assert "Seq Scan on store.pairs" not in steps
            assert f".{side} = '{WORDS[0]}'" in "".join(
                line for line in steps.splitlines() if "Index Cond" in line
            )


def test_the_cookbook_runs_as_a_reader(ask):
    answers = [ask(statement) for statement in recipes().values()]
    assert len(answers) >= 15
    assert sum(map(bool, answers)) >= 6  # The others ask about real words.


@pytest.fixture(scope="module")
def ask_demo(demo_url):
    from featurestore import FeatureStore

    with role_name(demo_url) as role, FeatureStore(demo_url) as store:
        reader = store.create_reader(role)
        with psycopg.connect(reader.url, password=reader.password, autocommit=True) as connection:
            connection.execute("SET search_path = ''")
            yield lambda statement, *values: connection.execute(statement, values).fetchall()


@pytest.mark.slow
@pytest.mark.parametrize("question", recipes())
def test_each_recipe_has_an_answer_in_the_demo_store(ask_demo, question):
    assert ask_demo(recipes()[question])


@pytest.mark.slow
@pytest.mark.parametrize("word", ["dogs", "Hot Dog", "good", "restrain", "paris"])
def test_relatives_agree_with_nltk(ask_demo, word):
    from nltk.corpus import wordnet

    def words(synsets):
        return {name.lower().replace("_", " ") for s in synsets for name in s.lemma_names()}

    def up(synset):
        return synset.hypernyms() + synset.instance_hypernyms()

    synsets = list(dict.fromkeys(wordnet.synsets(word.replace(" ", "_"))))
    senses = ask_demo("SELECT synset, definition FROM features.senses(%s)", word)
    assert senses == [(synset.name(), synset.definition()) for synset in synsets]
    found = defaultdict(set)
    for relation, relative in ask_demo(
        "SELECT relation, relative FROM features.relatives(%s)", word
    ):
        found[relation].add(relative)
    assert found["synonym"] == words(synsets) - {word.lower()}
    assert found["hypernym"] == words(above for s in synsets for above in s.closure(up))
    # Restrain has a hyponym that does not point back.
    assert found["hyponym"] == words(
        below for s in synsets for below in s.hyponyms() + s.instance_hyponyms() if s in up(below)
    )
    assert found["antonym"] == {
        other.name().lower() for s in synsets for lemma in s.lemmas() for other in lemma.antonyms()
    }
