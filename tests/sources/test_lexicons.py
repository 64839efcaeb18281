"""Frequencies, rules and translations as sources."""

import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from featurestore import FeatureStoreError
from featurestore.cli import app
from tests.support.lexicons import rows, rule, write

AWKWARD = ["'; drop --", "100%s", "a\\n\\", '"q"', "🦉", "<b>", "\\.", "{a,b}", "null", ":x"]


def test_counts_add_up_across_batches_and_files(store, tmp_path, monkeypatch):
    monkeypatch.setattr("featurestore.sources.lexicons.frequencies._BATCH_LINES", 2)
    write(tmp_path / "a.txt", "Owl\t5000000000", "hen\t1", "OWL\t2")
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(b"word,count\nowl,1\n"))
    assert store.load_frequencies(tmp_path).source.row_counts["words"] == 2
    query = "SELECT word, count FROM store.frequencies ORDER BY word"
    assert rows(store, query) == [("hen", 1), ("owl", 5_000_000_003)]
    assert not store.load_frequencies(tmp_path).loaded


def test_counts_too_large_to_add_are_refused(store, tmp_path):
    with pytest.raises(FeatureStoreError, match="may add up to"):
        store.load_frequencies(write(tmp_path / "a.txt", *["owl\t" + "9" * 16] * 1000))


def test_text_stays_text(store, tmp_path):
    store.load_frequencies(write(tmp_path / "f", *(f"{word}\t1" for word in AWKWARD)))
    store.load_translations(write(tmp_path / "t", *(f"{word}\t{word}" for word in AWKWARD)), "de")
    store.load_ppdb(write(tmp_path / "p", *(rule(word, word, 'K\\"=%') for word in AWKWARD)))
    for column, table in [("word", "frequencies"), ("phrase", "translations"), ("y", "ppdb_rules")]:
        assert {word for (word,) in rows(store, f"SELECT {column} FROM store.{table}")} == {
            *AWKWARD
        }
    assert rows(store, "SELECT DISTINCT other FROM store.ppdb_rules") == [({'K\\"': "%"},)]


@pytest.mark.parametrize(
    ("method", "good"),
    [("frequencies", "owl\t1"), ("ppdb", rule("a", "b")), ("translations", "owl\teule")],
)
def test_a_bad_or_empty_file_leaves_nothing(store, tmp_path, method, good):
    load = getattr(store, f"load_{method}")
    with pytest.raises(FeatureStoreError, match="line 3"):
        load(write(tmp_path / "en-de.txt", good, good, "oops"))
    with pytest.raises(FeatureStoreError, match="found no"):
        load(write(tmp_path / "en-de.txt", ""))
    with pytest.raises(FeatureStoreError, match=r"found no.*line 1"):
        load(write(tmp_path / "en-de.txt", "oops"), skip_bad=True)
    assert rows(store, "SELECT * FROM store.sources") == []


def test_nested_packs_in_one_load_count_once(store, tmp_path):
    small = [rule("a", "b"), rule("a", "b", "Lexical=0"), rule("b", "a")]
    files = write(tmp_path / "s", *small), write(tmp_path / "m", rule("c", "d"), *small, *small)
    result = store.load_ppdb(files)
    assert result.source.row_counts == {"rules": 4}
    assert rows(store, "SELECT count(*) FROM store.ppdb_rules") == [(4,)]


ENTRIES = st.lists(st.tuples(*[st.sampled_from("abc")] * 2, st.integers(1, 2)), min_size=1)
PAIRS = [(x, y) for x in "abc" for y in "abc"]


@settings(max_examples=2)
@given(ENTRIES, ENTRIES)
def test_overlap_order_and_unloading_leave_no_trace(store, tmp_path, first, second):
    for name, entries in {"a": first, "b": [*second, *first[:1]]}.items():
        lines = [rule(x, y, f"LogCount={n}") for x, y, n in entries]
        write(tmp_path / f"{name}.rules", *lines, rule(name, "end"))
        write(tmp_path / f"{name}.words", *(f"{x} {y}{n}" for x, y, n in entries), f"end {name}")

    def features(*loads, unload=()):
        for name in loads:
            store.load_ppdb([tmp_path / f"{part}.rules" for part in name], name=f"r{name}")
            store.load_translations([tmp_path / f"{part}.words" for part in name], "de", name=name)
        for name in [*unload, None, *(name for name in loads if name not in unload)]:
            if name is None:
                found = store.features(PAIRS).filter(regex="^(ppdb|trans)_").to_csv()
            else:
                store.unload(name)
                store.unload(f"r{name}")
        return found

    together = features("ab")
    assert features("a", "b") == features("b", "a") == features("a", "ab", unload=["a"]) == together
    assert features("a", "b", unload=["b"]) == features("b", "a", unload=["b"]) == features("a")


def test_a_folder_of_languages_is_never_filed_under_one(store, tmp_path):
    write(tmp_path / "en-de.txt", "owl eule")
    write(tmp_path / "fr-en.txt", "hibou owl")
    with pytest.raises(FeatureStoreError, match=r"2 languages \(de, fr\)"):
        store.load_translations(tmp_path, "it")
    results = store.load_translations(tmp_path)
    assert [(one.source.name, one.source.language) for one in results] == [
        ("en-de", "de"),
        ("fr-en", "fr"),
    ]
    query = "SELECT phrase, language, translation FROM store.translations ORDER BY language"
    assert rows(store, query) == [("owl", "de", "eule"), ("owl", "fr", "hibou")]
    assert not store.load_translations(tmp_path / "en-de.txt", "DE").loaded
    with pytest.raises(FeatureStoreError, match="Give --language"):
        store.load_translations(write(tmp_path / "words.txt", "owl uil"))


def test_sentences_count_once_however_their_files_are_loaded(store, tmp_path):
    for stem, word in [("a", "hen"), ("b", "fox")]:
        write(tmp_path / f"{stem}.en", f"owl {word}")
        write(tmp_path / f"{stem}.de", f"eule {stem}")
        write(tmp_path / f"{stem}.align", "0-0")
    store.load_translations(sorted(tmp_path.glob("a.*")), "de")
    with pytest.raises(FeatureStoreError, match="Leave it out, or unload"):
        store.load_translations(tmp_path, "de")
    store.load_translations(sorted(tmp_path.glob("b.*")), "de")
    query = (
        "SELECT sum(count) FROM store.translations WHERE (phrase, translation) = ('owl', 'eule')"
    )
    assert rows(store, query) == [(2,)]


def test_commands(url, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, ["--db", url, *map(str, arguments)])

    assert "1 word" in run("load", "frequencies", write(tmp_path / "f", "owl 1")).output
    assert "1 rule" in run("load", "ppdb", write(tmp_path / "p", rule("a", "b"))).output
    files = write(tmp_path / "en-de", "sofa couch", "settee couch"), write(tmp_path / "en-fr", "x")
    partly = run("load", "translations", *files)
    assert "Loaded en-de" in partly.output
    assert "en-fr, line 1" in str(partly.exception)
    assert "2 rules" in run("pivot").output
    assert "settee" in run("paraphrases", "Sofa").output
    assert "Wrote 2 rules" in run("export-ppdb", "pivot", tmp_path / "out").output
