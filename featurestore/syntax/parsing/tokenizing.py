"""Tokenize a sentence in the way that the treebank does."""

import re

from nltk.tokenize import NLTKWordTokenizer

from featurestore.syntax.parsing.lexicon import Lexicon
from featurestore.syntax.trees import escape
from featurestore.text import unescape

_TOKENIZER = NLTKWordTokenizer()
_APOSTROPHE = re.compile(r"(?<=\w)’(?=\w)")
_JOINER = re.compile(r"(?<=\w)([-–/])(?=\w)")
_DASH = re.compile("([—…])")


def tokenize(sentence: str, lexicon: Lexicon) -> list[str]:
    """Split as the Penn Treebank does and, where the grammar's treebank does, at hyphens."""
    text = _DASH.sub(r" \1 ", _APOSTROPHE.sub("'", " ".join(sentence.split())))
    words: list[str] = []
    for token in _TOKENIZER.tokenize(text):
        if "HYPH" in lexicon.tags and token not in lexicon and unescape(token) == token:
            words += _JOINER.split(token)
        else:
            words.append(escape(token))
    if "." in words[1:]:
        # A final abbreviation keeps its full stop, and the sentence gets another.
        last = len(words) - 2 - words[::-1].index(".")
        if words[last] not in lexicon and f"{words[last]}." in lexicon:
            words[last] += "."
    return words
