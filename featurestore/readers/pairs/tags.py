"""Words that carry their part of speech, as dog/NN or dog-n."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from featurestore.errors import excerpt
from featurestore.readers.pairs.columns import PairProblem, map_distinct

_SAMPLE_ROWS = 100
_LETTER_TAGS = {"n": "NN", "v": "VB", "j": "JJ", "a": "JJ", "r": "RB"}
_CLASS_TAGS = {"NOUN": "NN", "PROPN": "NNP", "VERB": "VB", "ADJ": "JJ", "ADV": "RB"}
_PENN_TAG = (
    r"NNP?S?|VB[DGNPZ]?|(?:JJ|RB)[RS]?|(?:PRP|WP)\$?|CC|CD|[PW]?DT|EX|FW|IN|LS|MD|POS|RP|SYM|TO|UH"
    r"|WRB|HYPH|NFP|ADD|AFX|GW|XX|-[LR]RB-|``|''|[.,:$#()]"
)
# After an underscore a tag must be in capitals, since give_in and listen_to are phrases.
_TAGGED = re.compile(
    rf"(.+)(?:[-/_.#](?i:([nvjar]))|/(?i:({_PENN_TAG}))|_({_PENN_TAG})"
    rf"|[-/_|](?i:({'|'.join(_CLASS_TAGS)})))"
)


def refuse_tagged_words(table: pa.Table) -> None:
    """Stop if most pairs seem tagged, since no source would know the word dog-n."""
    x, y = (table[side][:_SAMPLE_ROWS].to_pylist() for side in "xy")
    tagged = [
        row
        for row, pair in enumerate(zip(x, y, strict=True))
        if all(pair) and all(map(_TAGGED.fullmatch, " ".join(pair).split()))
    ]
    if 2 * len(tagged) > len(x):
        raise PairProblem(
            f"the words seem to carry tags, as {excerpt(x[tagged[0]])} does. Read the tags with "
            "--tagged, or keep the words as they are with --no-tagged",
            tagged[0],
        )


def take_tags(table: pa.Table) -> pa.Table:
    """Move the tags from x and y to tags_x and tags_y."""
    for side in "xy":
        tags = f"tags_{side}"
        if table[tags].null_count < len(table):
            raise PairProblem(f"this file has the column {tags}, so leave out --tagged")
        parts = map_distinct(table[side].combine_chunks(), _split_tags, pa.list_(pa.string(), 2))
        for position, name in enumerate((side, tags)):
            column = pc.list_element(parts, position)
            table = table.set_column(table.schema.get_field_index(name), name, column)
    return table


def _split_tags(phrase: str) -> tuple[str, str]:
    words, tags = [], []
    for token in phrase.split():
        if not (match := _TAGGED.fullmatch(token)):
            raise PairProblem(f"expected a tagged word, as dog/NN or dog-n, found {excerpt(token)}")
        word, tag = filter(None, match.groups())
        words.append(word)
        tags.append(_LETTER_TAGS.get(tag.lower()) or _CLASS_TAGS.get(tag.upper(), tag.upper()))
    return " ".join(words), " ".join(tags)
