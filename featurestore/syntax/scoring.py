"""Labelled bracket scores, by the conventions of EVALB (Sekine and Collins) and its COLLINS.prm."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

from nltk import Tree

from featurestore.errors import FeatureStoreError, excerpt
from featurestore.syntax.trees import clean, is_tag
from featurestore.text import unescape

_IGNORED_TAGS = {",", ":", "``", "''", "."}
_SAME_LABEL = {"PRT": "ADVP"}


@dataclass(frozen=True)
class Score:
    """How well parses match the gold trees. Shares are percentages, as EVALB prints them."""

    sentences: int
    unparsed: int
    precision: float
    recall: float
    f1: float
    exact_match: float
    tagging_accuracy: float


def score(
    gold: Iterable[Tree], parsed: Iterable[Tree | None], *, max_words: int | None = None
) -> Score:
    """Compare trees in order, leaving out sentences of more than `max_words` words.

    The root, tags, traces, function tags and punctuation are not scored, and PRT equals ADVP.
    The gold tags say what is punctuation. EVALB drops a sentence without a parse; here (None)
    its brackets count as missed.
    """
    gold, parsed = list(gold), list(parsed)
    if len(gold) != len(parsed):
        raise FeatureStoreError(f"There are {len(gold):,} gold trees and {len(parsed):,} parses.")
    total: Counter[str] = Counter()
    for number, (expected, found) in enumerate(zip(gold, parsed, strict=True), 1):
        expected, found = clean(expected), clean(found) if found is not None else None
        if expected is None or (max_words is not None and len(expected.leaves()) > max_words):
            continue
        tags = [tag for _, tag in expected.pos()]
        places = list(accumulate((tag not in _IGNORED_TAGS for tag in tags), initial=0))
        wanted = _brackets(expected, places)
        total.update(sentences=1, wanted=wanted.total(), words=places[-1])
        if found is None:
            total["unparsed"] += 1
            continue
        texts = [[unescape(word) for word in tree.leaves()] for tree in (expected, found)]
        if texts[0] != texts[1]:
            raise FeatureStoreError(
                f"Tree {number:,} has other words than its parse: "
                f"{excerpt(' '.join(texts[0]))} and {excerpt(' '.join(texts[1]))}."
            )
        given = _brackets(found, places)
        total.update(given=given.total(), matched=(wanted & given).total(), exact=wanted == given)
        total["tagged"] += sum(
            tag == guess and tag not in _IGNORED_TAGS
            for tag, (_, guess) in zip(tags, found.pos(), strict=True)
        )
    if not total["sentences"]:
        within = "" if max_words is None else f" of up to {max_words} words"
        raise FeatureStoreError(f"There are no sentences{within} to score.")
    return Score(
        sentences=total["sentences"],
        unparsed=total["unparsed"],
        precision=_percent(total["matched"], total["given"]),
        recall=_percent(total["matched"], total["wanted"]),
        f1=_percent(2 * total["matched"], total["given"] + total["wanted"]),
        exact_match=_percent(total["exact"], total["sentences"]),
        tagging_accuracy=_percent(total["tagged"], total["words"]),
    )


def _brackets(root: Tree, places: list[int]) -> Counter[tuple[str, int, int]]:
    """Each phrase's label and span. `places` counts the scored words before each word."""
    found: Counter[tuple[str, int, int]] = Counter()

    def visit(node: Tree, start: int) -> int:
        if is_tag(node):
            return start + 1
        end = start
        for child in node:
            end = visit(child, end)
        if node is not root and places[start] < places[end]:
            found[_SAME_LABEL.get(node.label(), node.label()), places[start], places[end]] += 1
        return end

    visit(root, 0)
    return found


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0
