"""Loading a file again after editing it, and one source taking another's place."""

import numpy as np
import pytest
from typer.testing import CliRunner

from featurestore import FeatureStoreError
from featurestore.cli import app, load
from featurestore.sources.kinds import KINDS
from tests.support.corpora import conll, query, write
from tests.support.lexicons import rule

DOGS, CATS, OWLS = (conll(f"{word}/2/nsubj eat/0/root") for word in ("dogs", "cats", "owls"))
# For each kind: a file's text for one word, and a query for the words that are stored.
EXAMPLES = {
    "corpus": (lambda word: conll(f"{word}/0/root"), "SELECT word FROM store.words"),
    "frequencies": ("{}\t5\n".format, "SELECT word FROM store.frequencies"),
    "ppdb": (lambda word: rule(word, "bird"), "SELECT x FROM store.ppdb_rules"),
    "translations": ("{}\tvogel\n".format, "SELECT phrase FROM store.translations"),
    "treebank": ("(S (NN {}))\n".format, "SELECT sentence FROM store.trees"),
}


def test_every_kind_has_its_method_and_command(store):
    commands = {
        command.callback.__name__
        for group in load.registered_groups
        for command in group.typer_instance.registered_commands
    }
    from_files = {name for name, kind in KINDS.items() if not kind.follows_parents}
    assert commands == from_files
    assert all(hasattr(store, f"load_{kind}") for kind in from_files)


def test_numpy_numbers_work_as_options(store, tmp_path):
    bitext = write(tmp_path, "en-de", "owl\teule\t0-0\nowlet\teule\t0-0\n")
    [loaded] = store.load_translations(bitext, max_words=np.int64(2))
    derived = store.pivot(top=np.int32(1), min_probability=np.float32(0.25))
    assert (loaded.source.settings["max_words"], derived.source.settings["top"]) == (2, 1)


def test_an_edited_file_stops_the_load_until_it_replaces_its_source(store, tmp_path):
    for kind, (text, stored) in EXAMPLES.items():
        method = getattr(store, f"load_{kind}")
        method(write(tmp_path, "en-de", text("owl")), name=kind, licence="CC0")
        edited = write(tmp_path, "en-de", text("wren"))
        with pytest.raises(FeatureStoreError, match=f"--replace {kind}.*--name"):
            method(edited)
        method(edited, replace=kind)
        assert query(store, stored) == [("wren",)]
    assert [(source.name, source.licence) for source in store.sources()] == [
        (kind, "CC0") for kind in EXAMPLES
    ]


def test_an_edited_file_in_a_folder_is_noticed(store, tmp_path):
    write(tmp_path, "pets/a.conllu", DOGS)
    write(tmp_path, "pets/b.conllu", CATS)
    store.load_corpus(tmp_path / "pets")
    edited = write(tmp_path, "pets/b.conllu", CATS + OWLS)
    for paths in (edited, edited.parent):
        with pytest.raises(FeatureStoreError, match=r"b.conllu.*--replace pets and all"):
            store.load_corpus(paths)
    result = store.load_corpus(edited.parent, replace="pets")
    assert [done.row_counts["sentences"] for done in (result.replaced, result.source)] == [2, 3]
    assert not store.load_corpus(edited.parent, replace="pets").loaded

    # The first b.conllu is still there, so this one is not a version of it.
    write(tmp_path, "pets/more/b.conllu", OWLS)
    assert store.load_corpus(edited.parent).source.row_counts["sentences"] == 1
    with pytest.raises(FeatureStoreError, match=r"pets also has a.conllu.*--drop-missing"):
        store.load_corpus(edited, replace="pets")
    store.unload("b")
    dropped = store.load_corpus(edited, replace="pets", drop_missing=True)
    assert dropped.notes == ["No longer loaded: a.conllu."]


def test_in_another_folder_the_lines_tell_an_edited_copy_from_other_data(store, tmp_path):
    store.load_corpus(write(tmp_path, "a/train.conllu", DOGS))
    with pytest.raises(FeatureStoreError, match="--replace train"):
        store.load_corpus(write(tmp_path, "moved/train.conllu", OWLS + DOGS))
    assert store.load_corpus(write(tmp_path, "b/train.conllu", CATS)).source.name == "train-2"

    with store.engine.begin() as connection:  # As an upgrade leaves them.
        connection.exec_driver_sql(
            "UPDATE store.source_files SET folder_hash = NULL, line_hashes = NULL"
        )
    with pytest.raises(FeatureStoreError, match="--replace train-2"):
        store.load_corpus(write(tmp_path, "b/train.conllu", OWLS))


def test_a_replacement_that_fails_changes_nothing(store, tmp_path):
    dogs = store.load_corpus(write(tmp_path, "dogs.conllu", DOGS)).source
    cats = store.load_corpus(write(tmp_path, "cats.conllu", CATS)).source
    for method, text, name, message in [
        (store.load_corpus, OWLS + conll("lost/7/dep"), "dogs", "expected a head"),
        (store.load_corpus, CATS, "dogs", "already loaded, as cats"),
        (store.load_corpus, OWLS, "dog", "Did you mean 'dogs'"),
        (store.load_frequencies, "owl\t5\n", "dogs", "dogs is a corpus source"),
    ]:
        with pytest.raises(FeatureStoreError, match=message):
            method(write(tmp_path, "new", text), replace=name)
    assert [source.id for source in store.sources()] == [dogs.id, cats.id]
    assert sorted(query(store, "SELECT word FROM store.words")) == [("cats",), ("dogs",), ("eat",)]


def test_the_command_replaces_one_dictionary_of_a_folder(url, tmp_path):
    def run(*options):
        return CliRunner().invoke(
            app, ["--db", url, "load", "translations", str(tmp_path), *options]
        )

    write(tmp_path, "en-de.txt", "owl eule\n")
    write(tmp_path, "en-fr.txt", "owl hibou\n")
    assert (
        "Read en-de.txt as a dictionary in columns 1 and 2, separated by a space, with no header; "
        "English is first." in run().output
    )
    write(tmp_path, "en-fr.txt", "owl hibou\nowl chouette\n")
    assert "--replace en-fr" in str(run().exception)
    output = run("--replace", "en-fr").output
    assert "2 translations.\nIt replaces en-fr, which had 1 translation." in output
    assert "already loaded, as en-de" in output
