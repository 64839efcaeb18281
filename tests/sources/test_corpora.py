"""Corpora in the store: their tables, in whatever order they come and go."""

import gzip
import pickle
import random
import re
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from featurestore import FeatureStore, FeatureStoreError
from featurestore.db.driver import driver
from featurestore.readers.corpus import conll as conll_reader
from featurestore.readers.corpus import formats as corpora
from featurestore.sources.corpus import contexts as corpus_contexts
from featurestore.sources.corpus import runs as corpus_runs
from tests.reference.corpus import edge_labels
from tests.reference.files import read_sentences
from tests.support import formats, old_corpora
from tests.support.corpora import conll, query, sentences, stored_contexts, stored_sentences, write

BARK = "dogs/2/nsubj bark/0/root"
TABLES = ["words", "edge_labels", "analyses", "sentences", "postings", "contexts"]
TABLES += ["context_vectors", "paths", "sources", "source_files"]


def row_counts(store):
    return {table: query(store, f"SELECT count(*) FROM store.{table}")[0][0] for table in TABLES}


def assert_holds_exactly(store, files):
    """Every corpus table agrees with a plain count of these files, loaded in this order."""
    expected = [
        list(
            zip(sentence.words, [h + 1 for h in sentence.heads], edge_labels(sentence), strict=True)
        )
        for file in files
        for sentence in read_sentences(file)
    ]

    def edges(trees):  # A root has no edge, so its label does not matter.
        return [[(word, head, head and label) for word, head, label in tree] for tree in trees]

    assert edges(stored_sentences(store)) == edges(expected)

    contexts, tokens, places = Counter(), Counter(), defaultdict(set)
    ids = query(store, "SELECT id FROM store.sentences ORDER BY id")
    for (sentence_id,), tree in zip(ids, expected, strict=True):
        for word, head, label in tree:
            tokens[word] += 1
            places[word].add(sentence_id)
            if head:
                contexts[word, label, "dep", tree[head - 1][0]] += 1
                contexts[tree[head - 1][0], label, "gov", word] += 1
    assert stored_contexts(store, "contexts") == contexts
    assert stored_contexts(store, "context_vectors") == {k: n for k, n in contexts.items() if n > 2}
    for total, squares, counts in query(
        store, "SELECT total, squares, counts FROM store.context_vectors"
    ):
        assert (total, squares) == (sum(counts), sum(count * count for count in counts))

    assert sorted(query(store, "SELECT word FROM store.words")) == sorted(zip(tokens))
    for table in ("postings", "analyses"):
        sums = (
            f"SELECT word, sum(occurrences) FROM store.{table} JOIN store.words w ON w.id = word_id"
        )
        assert dict(query(store, f"{sums} GROUP BY word")) == tokens
    listed = defaultdict(list)
    postings = "SELECT word, sentence_ids FROM store.postings JOIN store.words ON id = word_id"
    for word, sentence_ids in query(store, f"{postings} ORDER BY segment"):
        listed[word] += sentence_ids
    assert listed == {word: sorted(found) for word, found in places.items()}
    assert not query(
        store,
        "SELECT FROM store.sentences s, unnest(word_ids, analysis_ids) AS token (word, analysis) "
        "LEFT JOIN store.analyses a ON a.id = analysis "
        "WHERE (a.word_id, a.source_id) IS DISTINCT FROM (word, s.source_id)",
    )


def test_corpora_of_format_0001_become_what_a_fresh_load_gives(new_database, tmp_path):
    rng = random.Random(0)
    words = ["a", "b", "and", "or", "(", "-LRB-", "-lrb-", "-RSB-", r"1\/2", "a-b"]
    relations = ["conj", "conj", "conj:x", "cc", "cc", "fixed", "nmod", "case", "obj"]

    def sentence():
        order = rng.sample(range(1, 8), 7)
        heads = {at: rng.choice(order[:place] or [0]) for place, at in enumerate(order)}
        return " ".join(
            f"{rng.choice(words)}/{heads[at]}/{rng.choice(relations)}" for at in sorted(order)
        )

    files = [write(tmp_path, name, conll(*(sentence() for _ in range(150)))) for name in "ab"]
    with new_database() as url:
        formats.load(url, gzip.decompress(formats.kept_file("0001").read_bytes()))
        old_corpora.replace_corpora(url, files, [("a", "b"), ("(", "b")])
        FeatureStore.upgrade(url)
        with FeatureStore(url) as store:
            assert_holds_exactly(store, files)
            forms = query(store, "SELECT DISTINCT form FROM store.analyses")
            assert {form for (form,) in forms} == {"a", "b", "and", "or", "(", "]", "1/2", "a-b"}
            for x in "a(":
                recorded = query(store, f"SELECT path, sentences FROM store.paths WHERE x = '{x}'")
                assert dict(recorded) == store.paths(x, "b")


@pytest.fixture
def tiny_runs(monkeypatch):
    """Make a few sentences cross every boundary that a large corpus does."""
    monkeypatch.setattr(corpora, "conll_tasks", partial(conll_reader.conll_tasks, size=150))
    monkeypatch.setattr(corpus_runs, "TOKENS_PER_COPY", 8)
    monkeypatch.setattr(corpus_runs, "RUN_TOKENS", 20)
    monkeypatch.setattr(corpus_contexts, "BATCH_SIZE", 40)


def check_any_history(store, folder, data):
    pool = data.draw(st.lists(sentences(), min_size=1, max_size=6))
    corpus = st.lists(st.sampled_from(pool), min_size=1, max_size=12)
    files = [
        write(folder, f"{name}.conllu", f"# {name}\n{conll(*data.draw(corpus))}") for name in "abc"
    ]
    loaded = []
    try:
        for file in data.draw(st.lists(st.sampled_from(files), min_size=3, max_size=6)):
            if file in loaded:
                store.unload(file.stem)
                loaded.remove(file)
            else:
                # The files share sentences, so without a name one could pass for an edited copy.
                store.load_corpus(file, name=file.stem)
                loaded.append(file)
            assert_holds_exactly(store, loaded)
    finally:
        for file in loaded:
            store.unload(file.stem)
    assert set(row_counts(store).values()) == {0}


@settings(max_examples=4)
@given(st.data())
def test_any_order_of_loads_and_unloads_gives_the_plain_counts(store, tmp_path, tiny_runs, data):
    check_any_history(store, tmp_path, data)


@pytest.mark.slow
@settings(max_examples=40)
@given(st.data())
def test_many_orders_of_loads_and_unloads(store, tmp_path, tiny_runs, data):
    check_any_history(store, tmp_path, data)


def test_sightings_add_up_across_the_threshold(store, tmp_path):
    # So many other contexts that the server searches the word's row, rather than sending it.
    others = [f"w{number}/2/nsubj bark/0/root" for number in range(50)]
    first = write(tmp_path, "first.conllu", conll(BARK, *others))
    second = write(tmp_path, "second.conllu", conll(BARK))
    third = write(tmp_path, "third.conllu", conll(BARK, "new/2/nsubj bark/0/root"))
    store.load_corpus(first)
    store.load_corpus(second)
    assert stored_contexts(store, "context_vectors") == {}
    store.load_corpus(third)
    assert stored_contexts(store, "context_vectors") == {
        ("dogs", "nsubj", "dep", "bark"): 3,
        ("bark", "nsubj", "gov", "dogs"): 3,
    }
    store.unload("first")
    assert_holds_exactly(store, [second, third])


def test_features_are_those_of_loading_at_once_and_unloading_restores_them(store, tmp_path):
    def features():
        return query(store, "SELECT * FROM features.pair('dogs', 'bark')")

    first = write(tmp_path, "first.conllu", conll(BARK, BARK))
    second = write(tmp_path, "second.conllu", conll(BARK, "bark/0/root dogs/1/obj"))
    empty = features()
    store.load_corpus(first)
    alone = features()
    store.load_corpus(second)
    in_turn = features()
    store.unload("second")
    assert features() == alone != in_turn
    store.unload("first")
    assert features() == empty != alone
    store.load_corpus([second, first])
    assert features() == in_turn


def test_only_the_vectors_that_change_are_rewritten(store, tmp_path):
    store.load_corpus(write(tmp_path, "a.conllu", conll(*[BARK, "cats/2/nsubj purr/0/root"] * 3)))
    versions = (
        "SELECT word, v.xmin::text FROM store.context_vectors v JOIN store.words ON id = word_id"
    )
    before = set(query(store, versions))
    store.load_corpus(write(tmp_path, "b.conllu", conll(BARK, "cats/2/nsubj sleep/0/root")))
    assert {word for word, _ in before - set(query(store, versions))} == {"dogs", "bark"}


def test_lemmas_tags_and_morphology_are_kept(store, tmp_path):
    text = (
        "1\tDogs\tDog\tNOUN\tnns\tNumber=Plur\t2\tnsubj\t_\t_\n"
        "2\tbark\t_\tVB\tVBP\t_\t0\troot\t_\t_\n"
        "3\t_\t_\tNFP\t_\t_\t2\tpunct\t_\t_\n"
    )
    store.load_corpus(write(tmp_path, "a.conllu", text))
    assert query(
        store,
        "SELECT form, lemma, universal_tag, tag, morphology FROM store.sentences, "
        "unnest(analysis_ids) WITH ORDINALITY AS token (analysis, place) "
        "JOIN store.analyses a ON a.id = analysis ORDER BY place",
    ) == [
        ("Dogs", "dog", "NOUN", "NNS", "Number=Plur"),
        ("bark", None, None, "VBP", None),
        ("_", None, None, "NFP", None),
    ]


def test_awkward_words_are_stored_faithfully_and_found_again(store, tmp_path):
    long = "".join(chr(0x4E00 + number * 7919 % 20_000) for number in range(5_000))
    words = [long, "#", "'", '"', "\\.", "%s", "{a,b}", "null", "😀", "');--", "\x01", "\\n"]
    sentence = " ".join(["top/0/root", *(f"{word}/1/{word[:9]}" for word in words)])
    files = [write(tmp_path, f"{n}.conllu", conll(*[sentence] * n)) for n in (1, 2)]
    for file in files:
        store.load_corpus(file)
    assert_holds_exactly(store, files)


def test_a_bad_line_leaves_nothing_behind(store, tmp_path, tiny_runs):
    file = write(tmp_path, "a.conllu", conll(*[BARK] * 200, "dogs/9/nsubj"))
    with pytest.raises(
        FeatureStoreError, match=r"a\.conllu, line 601: expected a head from 0 to 1"
    ):
        store.load_corpus(file)
    assert set(row_counts(store).values()) == {0}


def test_ctrl_c_in_the_middle_of_a_copy_leaves_nothing_behind(store, tmp_path, monkeypatch):
    def interrupted(connection, table, rows):
        driver(connection).pgconn.exec_(f"COPY {table} FROM STDIN".encode())
        raise KeyboardInterrupt

    file = write(tmp_path, "a.conllu", conll(BARK))
    with monkeypatch.context() as patch:
        patch.setattr(corpus_runs, "copy_binary", interrupted)
        with pytest.raises(KeyboardInterrupt):
            store.load_corpus(file)
    assert set(row_counts(store).values()) == {0}
    assert store.load_corpus(file).loaded


def test_skipping_drops_whole_sentences_and_says_where(store, tmp_path):
    file = write(tmp_path, "a.conllu", conll(*[BARK, "lost/0/root too/9/dep"] * 30))
    result = store.load_corpus(file, skip_bad=True)
    assert result.skipped == 30
    assert [error.line for error in result.first_skipped] == list(range(5, 125, 6))
    assert_holds_exactly(store, [write(tmp_path, "clean.conllu", conll(*[BARK] * 30))])


@pytest.mark.parametrize("text", ["", "\n\n", "# a comment\n", conll("dogs/_/_")])
def test_a_corpus_without_sentences_is_refused(store, tmp_path, text):
    with pytest.raises(FeatureStoreError, match="found no sentences"):
        store.load_corpus(write(tmp_path, "a.conllu", text), skip_bad=True)
    assert store.sources() == []


def test_sentences_without_edges_have_no_contexts(store, tmp_path):
    files = [write(tmp_path, f"{word}.conllu", conll(f"{word}/0/root")) for word in ("yes", "no")]
    for file in files:
        store.load_corpus(file)
    assert_holds_exactly(store, files)


def test_formats_mix_in_a_folder_and_tasks_survive_pickling(store, tmp_path):
    class Remote(ThreadPoolExecutor):
        def submit(self, function, task):
            function, task = pickle.loads(pickle.dumps((function, task)))
            return super().submit(lambda: pickle.loads(pickle.dumps(function(task))))

    write(tmp_path, "en_x-ud-dev.conllu", conll(BARK))
    write(tmp_path, "en_x-ud-dev.txt", "Dogs bark")
    write(tmp_path, "stats.xml", "<treebank/>")
    write(tmp_path, "README.md", "About this treebank")
    write(tmp_path, "trees", "(S (NP (NNS Dogs)) (VP (VBP bark)))")
    with Remote() as executor:
        result = store.load_corpus(tmp_path, scheduler=executor)
    assert stored_sentences(store) == [[("dogs", 2, "nsubj"), ("bark", 0, "root")]] * 2
    assert "en_x-ud-dev.txt, stats.xml" in result.notes[0]


def test_the_real_xml_has_the_counts_of_its_elements(store, shared):
    for file in (shared / "corpora-xml").iterdir():
        text = file.read_text()
        counts = {"sentences": text.count("<tokens>"), "tokens": text.count("<token id=")}
        source = store.load_corpus(file).source
        basic = re.findall(r'basic-dependencies"?>(.*?)</(?:basic-)?dependencies>', text, re.DOTALL)
        edges = sum(part.count("<dep ") - part.count('type="root"') for part in basic)
        heads = (
            f"SELECT FROM store.sentences, unnest(heads) h WHERE h > 0 AND source_id = {source.id}"
        )
        assert (source.row_counts, len(query(store, heads))) == (counts, edges)


@pytest.mark.slow
def test_the_real_corpora_match_a_plain_count(store, shared):
    files = sorted((shared / "corpora").iterdir())
    counts = Counter()
    for group in (files[:3], files[3:]):
        counts.update(store.load_corpus(group).source.row_counts)
    assert counts == {"sentences": 104_482, "tokens": 1_632_969}
    assert_holds_exactly(store, files)


@pytest.mark.slow
def test_a_real_treebank_has_a_token_for_each_leaf(store, shared):
    file = shared / "treebanks" / "craft-dev.mrg.gz"
    tags = re.findall(r"\(([^\s()]+) [^()]+\)", gzip.decompress(file.read_bytes()).decode())
    assert store.load_corpus(file).source.row_counts["tokens"] == len(tags) - tags.count("-NONE-")
