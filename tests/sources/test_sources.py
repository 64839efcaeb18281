"""The life of a source: its name, its checksum, repeats, listing and unloading."""

import gzip
import hashlib
import json
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from featurestore import FeatureStoreError
from featurestore.cli import app
from featurestore.models import Base
from featurestore.sources.names import name_after
from tests.support.corpora import conll, query, write

DOGS, CATS = conll("dogs/2/nsubj bark/0/root"), conll("cats/2/nsubj purr/0/root")


@pytest.mark.parametrize(
    ("files", "language", "name"),
    [
        (["data/ewt.conllu.gz"], None, "ewt"),
        (["ppdb-2.0-s-lexical"], None, "ppdb-2.0-s-lexical"),
        (["en-de.txt"], "de", "en-de"),
        (["phrase-table.gz"], "fr", "phrase-table-fr"),
        (["ud/en_ewt-ud-dev.conllu", "ud/en_ewt-ud-test.conllu"], None, "en_ewt-ud"),
        (["news/train.conllu", "news/translated.conllu"], None, "news"),
        (["europarl.en", "europarl.fr"], "fr", "europarl-fr"),
        (["wsj/00/a.mrg", "wsj/01/b.mrg"], None, "wsj"),
        (["a\x1b\udcff.txt"], None, "a__"),
    ],
)
def test_the_default_name_follows_the_files(files, language, name):
    assert name_after([Path(file) for file in files], language) == name


def test_a_taken_name_gets_a_number_unless_it_was_given(store, tmp_path):
    store.load_corpus(write(tmp_path, "a/train.conllu", DOGS))
    second = write(tmp_path, "b/train.conllu", CATS)
    with pytest.raises(FeatureStoreError, match="already named 'train'"):
        store.load_corpus(second, name="train")
    assert store.load_corpus(second).source.name == "train-2"


@pytest.mark.parametrize("name", ["", " a", "a\0", "a\nb", "\udcff", "a" * 201])
def test_a_name_that_cannot_be_typed_is_refused(store, tmp_path, name):
    with pytest.raises(FeatureStoreError, match="printable characters"):
        store.load_corpus(write(tmp_path, "a.conllu", DOGS), name=name)


def test_the_same_content_changes_nothing_however_it_is_saved(store, tmp_path):
    first = store.load_corpus(write(tmp_path, "a.conllu", DOGS))
    assert first.source.checksum == hashlib.sha256(DOGS.encode()).hexdigest()
    assert [file.name for file in first.source.files] == ["a.conllu"]
    windows = ("\ufeff" + DOGS.replace("\n", "\r\n")).encode()
    for content in (DOGS, gzip.compress(DOGS.encode()), windows):
        again = store.load_corpus(write(tmp_path, "copy.conllu", content), name="other")
        assert (again.loaded, again.source.name) == (False, "a")
    assert len(store.sources()) == 1


def test_no_file_counts_twice(store, tmp_path):
    store.load_corpus(write(tmp_path, "dogs.conllu", DOGS))
    write(tmp_path, "cats.conllu", CATS)
    write(tmp_path, "copy.conllu", CATS)
    result = store.load_corpus(tmp_path)
    assert (result.source.name, result.source.row_counts["sentences"]) == ("cats", 1)
    assert "copy.conllu has the same content as" in result.notes[0]
    assert "dogs.conllu: the source dogs already holds it" in result.notes[1]
    assert not store.load_corpus(tmp_path).loaded
    assert query(store, "SELECT count(*) FROM store.sentences") == [(2,)]


def test_the_same_file_under_other_settings_is_refused(store, tmp_path):
    file = write(tmp_path, "a.conllu", conll("café/0/root"))
    store.load_corpus(file, encoding="latin-1")
    assert not store.load_corpus(file, encoding="ISO-8859-1").loaded
    with pytest.raises(FeatureStoreError, match=r"as a, with another encoding.*unload"):
        store.load_corpus(file)


def test_a_pipe_loads_as_its_file_would(store):
    reader, writer = os.pipe()
    os.write(writer, gzip.compress(DOGS.encode()))
    os.close(writer)
    source = store.load_corpus(f"/dev/fd/{reader}", name="piped").source
    os.close(reader)
    assert source.row_counts == {"sentences": 1, "tokens": 2}
    assert source.checksum == hashlib.sha256(DOGS.encode()).hexdigest()


def test_progress_reaches_the_size_on_disk(store, tmp_path):
    files = [write(tmp_path, "a.gz", gzip.compress(DOGS.encode())), write(tmp_path, "b", CATS)]
    calls = []
    store.load_corpus(files, progress=lambda done, total: calls.append((done, total)))
    total = sum(file.stat().st_size for file in files)
    assert calls == [(files[0].stat().st_size, total), (total, total)]


def test_unloading_clears_every_table_of_that_source_alone(store, tmp_path):
    dogs = store.load_corpus(write(tmp_path, "dogs.conllu", DOGS)).source
    cats = store.load_corpus(write(tmp_path, "cats.conllu", CATS)).source
    store.load_frequencies(write(tmp_path, "counts.txt", "dogs\t5\ncats\t4\n"))
    with store.engine.begin() as connection:
        for source in (dogs, cats):
            connection.exec_driver_sql(
                "INSERT INTO store.paths (x, y, source_id, path, sentences) "
                f"VALUES ('x', 'y', {source.id}, 'X >dep> Y', 1)"
            )
    assert store.unload("dogs").source.name == "dogs"
    store.unload("counts")
    left = {
        table.name: set(query(store, f"SELECT source_id FROM {table.fullname}"))
        for table in Base.metadata.sorted_tables
        if "source_id" in table.columns
    }
    assert left["paths"] == set().union(*left.values()) == {(cats.id,)}


def test_training_sets_outlive_their_sources(store, tmp_path):
    store.load_corpus(write(tmp_path, "dogs.conllu", DOGS))
    store.materialize("pets", [("dogs", "bark")])
    before = query(store, "SELECT * FROM training.pets")
    store.unload("dogs")
    assert query(store, "SELECT * FROM training.pets") == before
    assert query(store, "SELECT pat_sentences FROM training.pets") == [(1,)]
    assert query(store, "SELECT name FROM store.training_set_sources") == [("dogs",)]
    assert query(store, "SELECT count(*) FROM store.paths") == [(0,)]


def test_unloading_an_unknown_name_suggests_a_near_one(store, tmp_path):
    store.load_corpus(write(tmp_path, "dogs.conllu", DOGS))
    with pytest.raises(FeatureStoreError, match="Did you mean 'dogs'"):
        store.unload("dogs\0")


def test_the_commands(url, tmp_path):
    def run(*arguments):
        result = CliRunner().invoke(app, ["--db", url, *map(str, arguments)])
        assert result.exit_code == 0, result.exception
        return result.output

    name = "[bold]'%s'; --"
    file = write(tmp_path, "a.conllu", DOGS + conll("lost/7/dep"))
    assert "Nothing is loaded" in run("sources")
    loaded = run("load", "corpus", file, "--name", name, "--licence", "CC0", "--skip-bad")
    assert f"Loaded {name} (corpus): 1 sentence, 2 tokens." in loaded
    assert "a.conllu, line 4: expected a head" in loaded
    assert f"already loaded, as {name}" in run("load", "corpus", file)
    [listed] = json.loads(run("sources", "--json"))
    assert (listed["name"], listed["files"]) == (name, ["a.conllu"])
    table = run("sources")
    assert all(cell in table for cell in (name, "2 tokens", "CC0", listed["checksum"][:12]))
    assert f"Unloaded {name}" in run("unload", name)
    assert json.loads(run("sources", "--json")) == []
