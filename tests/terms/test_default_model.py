"""Plain text loads without a model being named."""

import pytest

from featurestore.downloads import spacy_model
from featurestore.errors import InputError
from featurestore.readers.corpus.formats import choose_formats
from featurestore.readers.folders import find_files
from tests.support.corpora import conll, write


def formats(path):
    found = choose_formats(find_files(path), None, "utf-8", has_model=False)
    return {file.name: format for file, format in found.items()}


def test_text_is_parsed_unless_it_lies_beside_a_parsed_corpus(tmp_path):
    for name, text in {"a.txt": "Dogs bark.", "wiki_00": "Cats purr.", "b.csv": "a,b"}.items():
        write(tmp_path, name, text)
    assert formats(tmp_path) == {"a.txt": "text", "wiki_00": "text"}
    write(tmp_path, "c.conllu", conll("dogs/2/nsubj bark/0/root"))
    assert formats(tmp_path) == {"c.conllu": "conll"}


@pytest.mark.parametrize("text", ["dog\t12\ncat\t7\n", "1\tDogs\t_\tNOUN\n", "1 Dogs _ NNS 2\n"])
def test_a_table_is_not_taken_for_text(tmp_path, text):
    with pytest.raises(InputError, match=r"line 1: expected CoNLL.*--format text"):
        formats(write(tmp_path, "a.txt", text))


@pytest.mark.slow
def test_the_model_is_downloaded_once(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("FEATURESTORE_CACHE", str(tmp_path))
    monkeypatch.setattr(spacy_model, "find_spec", lambda _name: None)
    folder = spacy_model.default_model()
    assert (folder / "config.cfg").is_file()
    assert spacy_model.default_model() == folder
    assert caplog.text.count("Downloading") == 1
