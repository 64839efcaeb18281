"""The normal form that every phrase, token and translation is stored and looked up in."""

import unicodedata

MAX_PHRASE_LENGTH = 255


def normalize(text: str) -> str:
    """Unicode NFC, lower case, trimmed, with each run of white space made one space."""
    return " ".join(unicodedata.normalize("NFC", text).lower().split())
