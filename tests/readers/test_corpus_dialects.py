"""Corpus files as other tools write them: CoNLL-U Plus, escaped brackets and WikiExtractor."""

import pytest

from featurestore.errors import InputError
from featurestore.readers.corpus.conll import conll_tasks
from featurestore.readers.corpus.parses import analysis_columns
from featurestore.readers.corpus.plain_text import read_passages
from featurestore.readers.corpus.treebank import read_treebank
from featurestore.readers.files import Reading
from featurestore.syntax.trees import unescape
from tests.support.corpora import write

TOKENS = [
    {"ID": "1", "FORM": "Toads", "LEMMA": "toad", "HEAD": "2", "DEPREL": "nsubj"},
    {"ID": "2", "FORM": "hop", "LEMMA": "hop", "HEAD": "0", "DEPREL": "root"},
]


def parsed(tmp_path, columns, declared):
    lines = ["\t".join(token.get(name, "_") for name in columns.split()) for token in TOKENS]
    text = f"# global.columns = {columns}\n" * declared + "\n".join(lines)
    [parses] = [task() for task in conll_tasks(write(tmp_path, "file", text), Reading())]
    analyses = analysis_columns(parses.analyses.dictionary_decode())
    return parses.heads.tolist(), parses.labels.to_pylist(), analyses


@pytest.mark.parametrize(
    ("columns", "declared"),
    [
        ("ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC NER", True),
        ("ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC NER", False),
        ("ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL", False),
        ("ID LEMMA FORM HEAD DEPREL", True),
        ("ID DEPREL HEAD NER LEMMA FORM", True),
    ],
)
def test_any_columns_give_the_standard_files_parses(tmp_path, columns, declared):
    standard = parsed(tmp_path, "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC", False)
    assert parsed(tmp_path, columns, declared) == standard


def test_declared_columns_must_include_the_parse(tmp_path):
    with pytest.raises(InputError, match=r"line 1: global\.columns lacks HEAD, DEPREL"):
        parsed(tmp_path, "ID FORM NER", True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (r"(S (NN hi) (SYM :\)))", ["hi", ":)"]),
        ("(S (SYM \\()\n (NN hi) (SYM \\)))", ["(", "hi", ")"]),
        (r"(S (NN hi) (SYM \))", ["hi", "\\"]),
    ],
)
def test_a_backslash_escapes_a_bracket_unless_it_is_the_word(tmp_path, text, words):
    [tree] = read_treebank(write(tmp_path, "file", text))
    assert list(map(unescape, tree.leaves())) == words


@pytest.mark.parametrize(
    "text",
    [
        '<doc id="7" url="?curid=7" title="A > B">\nToads\n\nThey hop <far>.\n</doc>\n',
        '{"id": "7", "title": "A", "text": "Toads\\n\\nThey hop <far>."}\n',
    ],
)
def test_the_markup_around_documents_is_not_text(tmp_path, text):
    passages = read_passages(write(tmp_path, "wiki_00", text), Reading(), unwrap=True)
    assert [passage.text for passage in passages] == ["Toads", "They hop <far>."]
