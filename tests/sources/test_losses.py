"""Ordinary loads that must neither lose data nor count it twice."""

import gzip

import pytest

from featurestore import FeatureStoreError
from tests.support import stores
from tests.support.corpora import conll, query, write

DOGS, CATS, OWLS = (conll(f"{word}/2/nsubj eat/0/root") for word in ("dogs", "cats", "owls"))
COUNTS = '[sources.counts]\nkind = "frequencies"\npaths = {}'.format


def files_of(store):
    return {source.name: sorted(file.name for file in source.files) for source in store.sources()}


def test_apply_never_deletes_what_was_loaded_by_hand(store, tmp_path):
    store.load_frequencies(write(tmp_path, "mine.txt", stores.counts(0)), name="counts")
    write(tmp_path, "other.txt", stores.counts(1))
    file = write(tmp_path, "p.toml", COUNTS(["other.txt"]))
    for command in (store.plan, store.apply):
        with pytest.raises(FeatureStoreError, match=r"by hand.*mine\.txt.*unload counts"):
            command(file)
    assert files_of(store) == {"counts": ["mine.txt"]}
    for names in (["mine.txt", "other.txt"], ["other.txt"]):
        store.apply(write(tmp_path, "p.toml", COUNTS(names)))
        assert files_of(store) == {"counts": names}


def test_replacing_with_some_of_the_files_must_be_meant(store, url, tmp_path):
    store.load_corpus([write(tmp_path, "a", DOGS), write(tmp_path, "b", CATS)], name="pets")
    edited = write(tmp_path, "b", OWLS)
    with pytest.raises(FeatureStoreError, match=r"pets also has a, .*--drop-missing"):
        store.load_corpus(edited, replace="pets")
    assert files_of(store) == {"pets": ["a", "b"]}
    stores.output(url, "load", "corpus", edited, "--replace", "pets", "--drop-missing")
    assert files_of(store) == {"pets": ["b"]}


def test_a_shared_file_is_not_taken_from_the_second_load(store, tmp_path):
    dogs, cats = write(tmp_path, "dogs", DOGS), write(tmp_path, "cats", CATS)
    owls = write(tmp_path, "owls", OWLS)
    store.load_corpus(dogs, name="first")
    store.load_corpus([dogs, cats], name="second")
    with pytest.raises(FeatureStoreError, match=r"second was loaded with dogs.*--force"):
        store.unload("first")
    with pytest.raises(FeatureStoreError, match="first was not replaced"):
        store.load_corpus(owls, replace="first")
    assert not store.load_corpus(cats).loaded
    store.load_corpus([dogs, owls], replace="first")
    store.unload("first", force=True)
    assert files_of(store) == {"second": ["cats"]}


def test_a_renamed_and_edited_file_is_noticed(store, tmp_path):
    sentences = [f"dog{number}/2/nsubj eat/0/root" for number in range(60)]
    store.load_corpus(write(tmp_path, "draft.conllu", conll(*sentences[:30])))
    final = write(tmp_path, "final.conllu", conll(*sentences[2:33]))
    with pytest.raises(FeatureStoreError, match=r"copy of draft\.conllu.*--replace draft"):
        store.load_corpus(final)
    assert store.load_corpus(final, replace="draft").loaded
    assert store.load_corpus(write(tmp_path, "other.conllu", conll(*sentences[33:]))).loaded


def test_the_web_1t_folder_counts_once(store, tmp_path):
    write(tmp_path, "1gms/vocab.gz", gzip.compress(b"owl\t200\nthe\t900\n"))
    write(tmp_path, "1gms/vocab_cs.gz", gzip.compress(b"the\t900\nowl\t200\n"))
    write(tmp_path, "1gms/total", "1100\n")
    assert store.load_frequencies(tmp_path / "1gms").source.row_counts["occurrences"] == 1100


def test_the_codes_of_one_language_are_one_language(store, tmp_path):
    for code, word in (("deu", "owl"), ("de", "owlet"), ("German", "hooter")):
        store.load_translations(write(tmp_path, f"{word}.txt", f"{word}\teule\n"), code)
    assert query(store, "SELECT DISTINCT language FROM store.translations") == [("deu",)]
    assert len(store.pivot(languages=["ger"]).source.settings["derived_from"]) == 3


def test_no_chain_passes_through_a_homonym_in_a_table_of_pairs(store, tmp_path):
    pairs = (
        "crane,bird\ncrane,machine\nwhooping crane,crane\nbird,animal\n"
        "owl,bird\nowl,animal\nbarn owl,owl\n"
    )
    store.load_thesaurus(write(tmp_path, "ours.csv", pairs), relation="broader", index=False)
    expected = {
        ("whooping crane", "machine"): [],
        ("whooping crane", "crane"): [(1,)],
        ("crane", "machine"): [(1,)],
        ("crane", "animal"): [(2,)],
        ("barn owl", "bird"): [(2,)],
    }
    stated = "SELECT steps FROM features.stated('{}', '{}')".format
    assert {pair: query(store, stated(*pair)) for pair in expected} == expected
