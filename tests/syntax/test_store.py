import json

import pytest
from sqlalchemy import text
from typer.testing import CliRunner

from featurestore import FeatureStoreError
from featurestore.cli import app
from featurestore.syntax import Grammar, diversity

SENTENCE = "The dog chased a cat."


@pytest.fixture
def loaded(store, treebank):
    store.load_treebank(treebank)
    return store


@pytest.fixture
def run(url):
    def run(*arguments):
        command = ["--db", url, *map(str, arguments)]
        result = CliRunner().invoke(app, command, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def rows(store, query):
    with store.engine.connect() as connection:
        return [tuple(row) for row in connection.execute(text(query))]


def test_trees_come_back_as_written(store, treebank, trees):
    counts = store.load_treebank(treebank).source.row_counts
    assert (counts["trees"], counts["tokens"]) == (5, 35)
    assert store.trees() == trees
    assert rows(store, "SELECT sentence FROM store.trees WHERE position = 5") == [
        ("a big old dog ( Rex )",)
    ]
    assert not store.load_treebank(treebank).loaded


def test_the_view_is_the_plain_grammar(loaded, trees):
    expected = {
        (str(rule.lhs()), " ".join(map(str, rule.rhs()))): rule.prob()
        for rule in Grammar.from_trees(trees).to_pcfg().productions()
    }
    found = rows(loaded, "SELECT lhs, rhs, probability FROM features.pcfg")
    assert {(lhs, rhs): p for lhs, rhs, p in found} == pytest.approx(expected)
    assert rows(loaded, "SELECT count FROM features.pcfg WHERE lhs = 'S'") == [(4,)]


@pytest.mark.parametrize("plain", [False, True])
def test_the_stored_grammar_is_that_of_the_trees(loaded, trees, plain):
    expected = Grammar.from_trees(trees, plain=plain)
    assert loaded.grammar(plain=plain).parse(SENTENCE) == expected.parse(SENTENCE)


def test_the_grammar_follows_loads_and_unloads(loaded, tmp_path):
    before = loaded.grammar().parse(SENTENCE)
    (tmp_path / "more.mrg").write_text(r"""(NP (DT 'a',"b") (NN \N))""")
    loaded.load_treebank(tmp_path / "more.mrg")
    assert loaded.grammar().parse(SENTENCE).log_probability != before.log_probability
    assert loaded.grammar("pets").parse(SENTENCE) == before
    assert loaded.grammar("more").sample()[0].leaves() == ["'a',\"b\"", r"\N"]
    loaded.unload("more")
    assert loaded.grammar().parse(SENTENCE) == before
    with pytest.raises(FeatureStoreError, match="No treebank is named 'more'"):
        loaded.grammar("more")


@pytest.mark.parametrize("content", ["(NP (NN dog))\n(NP (NN cat)\n", "", "( (-NONE- *) )"])
def test_a_bad_file_loads_nothing(store, tmp_path, content):
    (tmp_path / "bad.mrg").write_text(content)
    with pytest.raises(FeatureStoreError, match=r"bad\.mrg"):
        store.load_treebank(tmp_path / "bad.mrg")
    with pytest.raises(FeatureStoreError, match="No treebank is loaded"):
        store.grammar()


def test_tags_map_to_both_universal_schemes(store):
    assert rows(
        store,
        "SELECT features.universal_tag(tag), features.ud_tag(tag) "
        "FROM unnest(ARRAY['nnp', 'MD', 'HYPH', 'VBG|NN', 'NOPE', NULL]) AS tag",
    ) == [("NOUN", "PROPN"), ("VERB", "AUX"), (".", "PUNCT"), ("VERB", "VERB"), *[(None, None)] * 2]
    assert rows(store, "SELECT count(DISTINCT universal_tag) FROM store.penn_tags") == [(12,)]


def test_universal_tags_equal_the_published_map(store, shared):
    published = dict(map(str.split, (shared / "tagsets/en-ptb.map").read_text().splitlines()))
    with store.engine.connect() as connection:
        query = text("SELECT t, features.universal_tag(t) FROM unnest(CAST(:tags AS text[])) AS t")
        assert dict(connection.execute(query, {"tags": list(published)}).all()) == published


def test_a_words_tags_and_morphology_come_from_all_corpora(store, treebank, tmp_path):
    (tmp_path / "one.conllu").write_text(
        "1\tChased\tchase\tVERB\tVBN\tTense=Past|Voice=Pass\t0\troot\t_\t_\n\n"
    )
    store.load_corpus(treebank)
    store.load_corpus(tmp_path / "one.conllu")
    assert rows(store, "SELECT * FROM features.word_tags WHERE word = 'chased' ORDER BY tag") == [
        ("chased", "VBD", "VERB", 1),
        ("chased", "VBN", "VERB", 2),
    ]
    assert rows(
        store,
        "SELECT attribute, value, occurrences FROM features.word_morphology "
        "WHERE word = 'chased' ORDER BY 1, 2",
    ) == [
        ("Tense", "Past", 3),
        ("VerbForm", "Fin", 1),
        ("VerbForm", "Part", 1),
        ("Voice", "Pass", 1),
    ]


def test_the_group_compares_the_sides_parses(loaded):
    pairs = [(SENTENCE, "The cat was chased by the dog."), ("a big dog", SENTENCE)]
    frame = loaded.features(pairs, groups="syntax")
    for pair, (_, row) in zip(pairs, frame.iterrows(), strict=True):
        x, y = loaded.grammar().parse_all(pair)
        assert row.syn_diversity == pytest.approx(diversity(x.tree, y.tree))
        assert row.syn_kernel == pytest.approx(1 - row.syn_diversity)
        assert row.syn_structure_diversity == pytest.approx(diversity(x.tree, y.tree, words=False))
        assert (row.syn_logprob_x, row.syn_logprob_y) == (x.log_probability, y.log_probability)
    assert list(frame.syn_same_root) == list(frame.syn_same_head) == [1, 0]


def test_the_group_is_null_without_a_treebank_or_a_parse(store, treebank):
    pairs = [("a dog", "the the", "dt unheard", "DT DT")]
    assert store.features(pairs, groups="syntax").filter(like="syn_").isna().all(axis=None)
    store.load_treebank(treebank)
    frame = store.features(pairs, groups="syntax").filter(like="syn_")
    assert list(frame.dropna(axis=1)) == ["syn_logprob_x"]


def test_a_set_of_long_sentences_is_stored_for_sql(loaded):
    long = "The dog chased a cat" + " in the garden" * 20 + "."
    loaded.materialize("long", [(long, long)], groups="syntax")
    assert rows(loaded, "SELECT x, syn_kernel, syn_same_head FROM training.long") == [(long, 1, 1)]


def test_commands(run, treebank, tmp_path):
    assert "5 trees" in run("load", "treebank", treebank)
    tree = "(ROOT (S (NP (DT The) (NN dog)) (VP (VBD chased) (NP (DT a) (NN cat))) (. .)))"
    assert json.loads(run("syntax", "parse", SENTENCE, "--json"))["tree"] == tree
    assert "┴" in run("syntax", "parse", SENTENCE, "--draw")
    assert run("syntax", "parse", "a a", "--tags", "DT DT") == "# No parse: a a\n()\n"

    gold, sentences, parsed = (tmp_path / name for name in ("gold.mrg", "in.txt", "out.mrg"))
    gold.write_text(tree)
    sentences.write_text(f"\n{SENTENCE}\n")
    parsed.write_text(run("syntax", "parse", "--file", sentences))
    assert json.loads(run("syntax", "score", gold, parsed, "--json"))["f1"] == 100
    assert json.loads(run("syntax", "score", gold, "--gold-tags", "--json"))["f1"] == 100

    samples = run("syntax", "sample", "-n", 3, "--seed", 1)
    assert len(samples.splitlines()) == 3
    assert samples == run("syntax", "sample", "-n", 3, "--seed", 1)

    phrases = [f"(NP (DT a) (JJ {word}) (NN dog))" for word in ("big", "old")]
    assert json.loads(run("syntax", "kernel", *phrases, "--json"))["kernel"] == 6
    assert json.loads(run("syntax", "kernel", SENTENCE, tree, tree, "--json")) == {"diversity": 0}
