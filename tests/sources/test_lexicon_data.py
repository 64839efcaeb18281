"""The real lists, tables and bitext, against counts made here in plain Python."""

import csv
import gzip
import html
import unicodedata
from collections import Counter

import pytest

from featurestore import FeatureStoreError
from featurestore.readers.ppdb.keys import KEYS_V1, KEYS_V2
from tests.reference.pivoting import brute_force, consistent_pairs, relative_frequencies
from tests.support.lexicons import derived, rows, write


def lines(path, encoding="utf-8"):
    return gzip.decompress(path.read_bytes()).decode(encoding).rstrip("\n").split("\n")


def normal(text):
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def stored(store, column="1"):
    query = f"SELECT phrase, translation, {column} FROM store.translations"
    return {(phrase, translation): value for phrase, translation, value in rows(store, query)}


def extracted(sentences, max_words):
    found = Counter()
    for english, foreign, links in sentences:
        tokens = [[*filter(None, side.split(" "))] for side in (english, foreign)]
        pairs = [tuple(map(int, link.split("-"))) for link in links.split()]
        for pair in consistent_pairs(*tokens, pairs, max_words):
            found[tuple(map(normal, pair))] += 1
    return found


@pytest.mark.parametrize(
    ("name", "delimiter", "header"), [("count_1w.txt", "\t", 0), ("books-top10k.csv", ",", 1)]
)
def test_frequencies(store, shared, name, delimiter, header):
    path = shared / "frequencies" / name
    expected = Counter()
    for word, count, *_ in csv.reader(path.read_text().splitlines()[header:], delimiter=delimiter):
        expected[normal(word)] += int(count)
    store.load_frequencies(path)
    assert dict(rows(store, "SELECT word, count FROM store.frequencies")) == expected


@pytest.mark.parametrize(("name", "keys"), [("ppdb-1.0.txt", KEYS_V1), ("ppdb-2.0.txt", KEYS_V2)])
def test_ppdb(store, shared, name, keys):
    path = shared / "ppdb" / name
    store.load_ppdb(path)
    expected = Counter()
    for line in path.read_text().splitlines():
        lhs, x, y, features, alignment, *label = line.split(" ||| ")
        items = dict(item.split("=") for item in features.split() if not item.endswith("=NA"))
        values = [float(items.pop(key)) if key in items else None for key in keys.values()]
        assert not items
        expected[lhs[1:-1], x.lower(), y.lower(), alignment, *(label or [None]), *values] += 1
    query = f"SELECT lhs, x, y, alignment, entailment, {', '.join(keys)} FROM store.ppdb_rules"
    assert Counter(rows(store, query)) == expected


@pytest.mark.slow
def test_dictionaries(store, shared):
    results = store.load_translations(shared / "translations")
    assert {one.source.language: one.source.row_counts["translations"] for one in results} == {
        path.name[3:5]: len({normal(line) for line in lines(path)})
        for path in (shared / "translations").iterdir()
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["de-en.moses", "de-en.latin1.moses", "fr-en.moses", "bn-en.joshua"]
)
def test_phrase_tables(store, shared, tmp_path, name):
    path = shared / "phrase-tables" / f"{name}.gz"
    encoding = "latin-1" if "latin1" in name else "utf-8"
    fields = [line.removeprefix("[X] ||| ").split(" ||| ") for line in lines(path, encoding)]
    expected = {
        (normal(english), normal(foreign))
        for foreign, english, *_ in fields
        if "[X," not in foreign
    }
    store.load_translations(path, encoding=encoding)
    assert stored(store).keys() == {tuple(map(html.unescape, pair)) for pair in expected}
    (tmp_path / "en-nl.gz").write_bytes(path.read_bytes())
    with pytest.raises(FeatureStoreError, match="Give --english second"):
        store.load_translations(tmp_path / "en-nl.gz", encoding=encoding)


@pytest.mark.slow
@pytest.mark.parametrize("language", ["es", "it", "nl", "pt", "ru"])
def test_bitext_in_one_file(store, shared, language):
    path = shared / "bitext" / f"en-{language}.tsv.gz"
    store.load_translations(path, max_words=2)
    assert stored(store, "count") == extracted((line.split("\t") for line in lines(path)), 2)


@pytest.mark.slow
def test_bitext_in_three_files(store, shared):
    paths = [shared / "bitext" / f"europarl.{ending}.gz" for ending in ("fr", "en", "align")]
    store.load_translations(sorted(paths), max_words=1)
    expected = extracted(zip(*map(lines, paths), strict=True), 1)
    assert stored(store, "count") == {(e, f): count for (f, e), count in expected.items()}


def test_pivoting_matches_brute_force(store, shared, tmp_path):
    table = lines(shared / "phrase-tables" / "de-en.moses.gz")[2000:2600]
    bitext = lines(shared / "bitext" / "en-es.tsv.gz")[1:16]
    store.load_translations(write(tmp_path / "de-en", *table))
    store.load_translations(write(tmp_path / "en-es", *bitext), max_words=3)
    store.pivot(fanout=1000, top=1000, min_probability=0, max_words=20)
    scored = {
        (english, foreign): [float(score) for score in scores.split()[:4:2]]
        for foreign, english, scores, *_ in (line.split(" ||| ") for line in table)
    }
    counted = relative_frequencies(extracted((line.split("\t") for line in bitext), 3))
    expected = brute_force([scored, counted])
    assert len(expected) > 500
    # The table's six digits can add up to a little over 1, which pivoting scales down.
    assert derived(store) == pytest.approx(expected, rel=1e-5)
