"""The normal form that every phrase, token and translation is stored and looked up in."""

import re
import unicodedata

MAX_PHRASE_LENGTH = 255
# Occurrences that a context needs to enter a vector (Pavlick 2017, appendix A.3).
MIN_CONTEXT_COUNT = 3

_PENN_ESCAPES = {
    "-lrb-": "(",
    "-rrb-": ")",
    "-lsb-": "[",
    "-rsb-": "]",
    "-lcb-": "{",
    "-rcb-": "}",
    r"\/": "/",
    r"\*": "*",
}
# Lemmas and lower-cased corpora have -lrb-.
PENN_ESCAPE = re.compile("|".join(map(re.escape, _PENN_ESCAPES)), re.IGNORECASE | re.ASCII)


def normalize(text: str) -> str:
    """Unicode NFC, lower case, trimmed, with each run of white space made one space."""
    return " ".join(unicodedata.normalize("NFC", text).lower().split())


def unescape(word: str) -> str:
    """A word without the Penn Treebank's escapes: ( for -LRB-, and so on."""
    if "-" not in word and "\\" not in word:
        return word
    return PENN_ESCAPE.sub(lambda match: _PENN_ESCAPES[match[0].lower()], word)
