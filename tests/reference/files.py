"""Simple readers for well-formed files."""

import gzip
import unicodedata
import warnings
from pathlib import Path
from typing import NamedTuple

import nltk
from nltk.corpus.reader import WordNetCorpusReader

from tests.reference.tokens import unescaped


class Sentence(NamedTuple):
    words: list[str]
    heads: list[int]  # positions from 0; a root has -1
    relations: list[str]


class Rule(NamedTuple):
    lhs: str
    x: str
    y: str
    features: dict[str, str]


def normal_form(text):
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def lines(path):
    opener = gzip.open if str(path).endswith(".gz") else open
    with opener(path, "rt", encoding="utf-8") as file:
        for line in file:
            yield line.rstrip("\n")


def read_sentences(path):
    """CoNLL-U or CoNLL-X."""
    sentence = Sentence([], [], [])
    for line in lines(path):
        fields = line.split("\t")
        if fields[0].isdigit():
            sentence.words.append(unescaped(normal_form(fields[1])))
            sentence.heads.append(int(fields[6]) - 1)
            sentence.relations.append(fields[7].lower())
        elif not line and sentence.words:
            yield sentence
            sentence = Sentence([], [], [])
    if sentence.words:
        yield sentence


def read_frequencies(path):
    for line in lines(path):
        word, count = line.split("\t")
        yield normal_form(word), int(count)


def read_dictionary(path):
    for line in lines(path):
        english, foreign = line.split("\t" if "\t" in line else " ")
        yield normal_form(english), normal_form(foreign)


def read_rules(path):
    for line in lines(path):
        lhs, x, y, features = line.split(" ||| ")[:4]
        values = dict(feature.split("=") for feature in features.split())
        yield Rule(lhs[1:-1], normal_form(x), normal_form(y), values)


class _BareWordNet(WordNetCorpusReader):
    def map_wn(self, version="wordnet"):
        return None  # The mapping serves other languages, and needs NLTK's own copy.


def read_wordnet(folder):
    folder = str(Path(folder).resolve())
    if folder not in nltk.data.path:
        nltk.data.path.append(folder)
    with warnings.catch_warnings(action="ignore"):
        return _BareWordNet(folder, None)
