"""Text stays text: in COPY, in generated SQL, in exports and on the terminal."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

from featurestore import FeatureStoreError, feature_group
from tests.support.corpora import write
from tests.support.databases import run
from tests.support.stores import output

WORDS = [
    "o'neil", '"q"', "100%s", "%(x)s", "a\\", "\\.", "\\n", "{a,b}", "{}", ":x", "$$", "null", "🦉",
    "');drop--", "<b>&amp;", "[/red]", "[bold]", "=cmd()", "@sum(1)", "\x1b[31m", "\u202eab",
]  # fmt: skip
PHRASES = [*WORDS, "NULL", "a\tb", "a\nb", "a\r\nb", "\n\\.\n", "\ufeffa", " =1+1"]
FORMULAS = ["=cmd()", "@sum(1)", "\n\\.\n", " =1+1"]
UNSTORABLE = ["a\0b", "a\udcffb"]


def test_words_pass_through_every_source(store, url, tmp_path):
    def file(name, line):
        return write(tmp_path, name, "".join(line.replace("WORD", word) for word in WORDS))

    token = "{}\t{}\t_\t_\t_\t_\t{}\t{}\t_\t_\n"
    sentence = token.format(1, "WORD", 2, "amod") + token.format(2, "owl", 0, "root") + "\n"
    store.load_corpus(file("a.conllu", sentence))
    store.load_frequencies(file("a.tsv", "WORD\t7\n"))
    store.load_ppdb(file("a.ppdb", "[NN] ||| WORD ||| owl ||| Lexical=1 ||| 0-0\n"))
    store.load_translations(file("a.txt", "WORD\tWORD\nowl\tWORD\n"), "nl")
    assert set(WORDS) <= {word for (word,) in run(url, "SELECT word FROM store.frequencies")}
    made = store.materialize("s", [(word, "owl") for word in WORDS])
    found = made.to_pandas()[["pat_sentences", "ppdb_found", "trans_pooled_x"]]
    assert found.eq(1).all(axis=None), found
    assert {f"words_x={word}" for word in WORDS} <= set(made.vocabulary)
    assert [store.pair(word, "owl")["pat_sentences"] for word in WORDS] == [1] * len(WORDS)


def test_phrases_and_labels_come_back_from_a_set_and_its_exports(store, url, tmp_path):
    rows = [(phrase, phrase, phrase.strip()) for phrase in PHRASES]
    made = store.materialize("s", rows, groups="lexical")
    assert run(url, "SELECT x, y, label FROM training.s ORDER BY row_id") == rows
    for suffix in ("parquet", "csv", "npz", "svm"):
        made.export(tmp_path / f"s.{suffix}")
    for frame in (made.refresh().to_pandas(), pd.read_parquet(tmp_path / "s.parquet")):
        assert list(frame[["x", "y", "label"]].itertuples(index=False, name=None)) == rows
    assert list(np.load(tmp_path / "s.npz")["labels"]) == [label for *_, label in rows]
    assert len((tmp_path / "s.svm").read_text().splitlines()) == 3 + len(rows)
    with (tmp_path / "s.csv").open(newline="", encoding="utf-8") as file:
        written = list(csv.DictReader(file))
    assert [row["x"] for row in written] == [f"'{p}" if p in FORMULAS else p for p in PHRASES]
    assert not any(cell.strip().startswith(("=", "@")) for row in written for cell in row.values())
    for phrase in PHRASES:
        assert list(store.features([(phrase, phrase)], columns="lex_xiny").x) == [phrase]


def test_descriptions_and_licences(store, url, tmp_path):
    about = " ".join(WORDS[:-2])
    store.add_group(feature_group({"n": (int, about)}, name="own")(lambda pairs: {"n": [1]}))
    store.load_frequencies(write(tmp_path, "a.txt", "owl\t1\n"), name=about, licence=about)
    made = store.materialize("s", [("a", "b")], groups="own,lexical")
    assert made.features[0].description == store.catalog("own").description[0] == about
    assert "<b>" not in made._repr_html_()
    assert output(url, "sources").count(about) == 2
    assert about in output(url, "catalog", "own")
    assert store.unload(about).source.licence == about


@pytest.mark.parametrize("text", UNSTORABLE, ids=ascii)
def test_what_postgresql_cannot_hold_is_refused_by_name(store, text):
    uses = [
        lambda: store.pair(text, "b"),
        lambda: store.pair("a", "b", text, "NN"),
        lambda: store.sparse("a", text),
        lambda: store.paths(text, "b"),
        lambda: store.paraphrases(text),
        lambda: store.features([(text, "b")]),
        lambda: store.materialize("s", [("a", "b", text)]),
        lambda: store.materialize("s", table=text),
        lambda: store.materialize("s", query=f"SELECT 'a' AS x, 'b' AS y -- {text}"),
        lambda: store.materialize("s", ppdb_where=f"x = '{text}'"),
    ]
    for use in uses:
        with pytest.raises(FeatureStoreError, match=r"NUL|a\\x00b|a\\udcffb|not valid Unicode"):
            use()


def test_the_terminal_gets_no_markup_and_no_control_characters(url, tmp_path):
    word = "[/red]\x1b[31m\u202e:smile:"
    pairs = "".join(json.dumps({"x": word, "y": "b", "label": word + n}) + "\n" for n in "12")
    for printed in (
        output(url, "show", word, "b"),
        output(url, "materialize", "s", write(tmp_path, "a.jsonl", pairs), "--groups", "lexical"),
    ):
        assert r"[/red]\x1b[31m\u202e:smile:" in printed
