"""Folders as people download them: what is read, and what is said to be left out."""

import pytest

from featurestore import FeatureStoreError
from tests.support.corpora import conll, query, write


def sentence(word):
    return conll(f"{word}/2/nsubj sleep/0/root")


def test_a_cloned_treebank_is_loaded_once(store, tmp_path):
    data = ["en_x-ud-test.conllu", "copying-dna.conllu", "license_plates.conllu", "README_x.conllu"]
    for number, name in enumerate(data):
        write(tmp_path, name, sentence(f"word{number}"))
    others = {
        "not-to-release/sources/a.conllu": sentence("word0") + sentence("word1"),
        "README.md": "About",
        "LICENSE-MIT": "Terms",
        "convert.py": "print(1)",
        "split.pl": "#!/usr/bin/perl",
        "todo": "Check the tags",
        "pom.xml": "<project/>",
    }
    for name, text in others.items():
        write(tmp_path, name, text)
    result = store.load_corpus(tmp_path)
    assert {file.name for file in result.source.files} == set(data)
    assert all(name.partition("/")[0] in " ".join(result.notes) for name in others)
    with pytest.raises(FeatureStoreError, match="expected CoNLL"):
        store.load_corpus([tmp_path, tmp_path / "todo"])


def test_a_file_without_trees_does_not_block_a_treebank(store, tmp_path):
    write(tmp_path, "a.mrg", "(S (NN owls))")
    write(tmp_path, "files.list", "a.mrg")
    assert store.load_treebank(tmp_path).notes == [
        "Left out files.list: no trees in Penn brackets."
    ]


@pytest.mark.parametrize("language", [None, "de"])
def test_only_the_english_dictionaries_of_a_folder_are_loaded(store, tmp_path, language):
    for name, text in {
        "en-de.txt": "owl eule\nfox fuchs",
        "en-de.0-5000.txt": "owl eule",
        "de-en.txt": "eule owl",
        "en-fr.txt": "owl hibou",
        "de-es.txt": "eule lechuza",
        "en-en.txt": "owl owl",
        "notes.txt": "downloaded today",
    }.items():
        write(tmp_path, name, text)
    results = []
    store.load_translations(tmp_path, language, name="muse", report=results.append)
    rows = set(query(store, "SELECT phrase, language, translation FROM store.translations"))
    french = set() if language else {("owl", "fr", "hibou")}
    assert rows == {("owl", "de", "eule"), ("fox", "de", "fuchs")} | french
    notes = " ".join(results[-1].notes)
    assert all(name in notes for name in ("de-es.txt", "en-en.txt", "notes.txt"))
    assert ("en-fr.txt" in notes) == bool(language)


def test_a_header_gives_the_language_or_offers_the_choice(store, tmp_path):
    [result] = store.load_translations(write(tmp_path, "a.csv", "German,English\nEule,owl\n"))
    assert result.source.language == "de"
    table = write(tmp_path, "b.csv", "English,French,Italian\nowl,hibou,gufo\n")
    with pytest.raises(FeatureStoreError, match=r"columns for fr, it.*--language"):
        store.load_translations(table)
    assert "ignored 'French'" in store.load_translations(table, "it").read_as[0]
    rows = query(store, "SELECT phrase, translation FROM store.translations ORDER BY 2")
    assert rows == [("owl", "eule"), ("owl", "gufo")]
