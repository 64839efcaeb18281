"""All the teaching pairs: drawn, merged and split."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from random import Random

from sqlalchemy import Connection

from featurestore.teaching import hard_pairs, stated_pairs
from featurestore.teaching.fragment_pairs import FragmentPairs
from featurestore.teaching.lexicon import Lexicon
from featurestore.teaching.pair import TeachingPair, sample_up_to
from featurestore.teaching.phrase_pairs import PhrasePairs
from featurestore.teaching.word_pairs import WordPairs
from featurestore.teaching.written import written_pairs
from featurestore.text import MAX_PHRASE_LENGTH

# Each origin's share of the pairs. The last three give none unless their sources are loaded.
_SHARES = {
    "words": 0.34,
    "written": 0.20,
    "mismatched": 0.02,
    "phrases": 0.19,
    "fragments": 0.17,
    "neighbours": 0.05,
    "associates": 0.025,
    "rules": 0.04,
    "thesauri": 0.12,
}
# So that a long list of kinds does not outweigh a short line.
_PAIRS_OF_A_LINE = 14
# A word that WordNet's definitions use this often has neighbours that people would recognise.
_COMMON = 5
_VAL_SHARE = 0.05


def taught_set(model: str) -> str:
    """The name of the set in which `teach` stores a model's pairs."""
    return f"{model}_pairs"


def draw_pairs(
    connection: Connection, encode: hard_pairs.Encode, count: int, random: Random
) -> Iterator[TeachingPair]:
    """About `count` pairs. The most trusted come first."""
    sizes = {origin: round(share * count) for origin, share in _SHARES.items()}
    lexicon, written = Lexicon(connection), _written(random)
    words = list(WordPairs(lexicon, random).draw(sizes["words"]))
    known = sorted({side for x, y, _ in words for side in (x, y) if side in lexicon.senses})
    common = [word for word in known if lexicon.counts[word] >= _COMMON]
    return chain(
        stated_pairs.thesaurus_pairs(connection, sizes["thesauri"], random),
        written[: sizes["written"]],
        words,
        _mismatched(written, lexicon, sizes["mismatched"], random),
        hard_pairs.neighbour_pairs(lexicon, common, encode, sizes["neighbours"], random),
        hard_pairs.rule_pairs(connection, lexicon, known, encode, sizes["rules"], random),
        hard_pairs.associate_pairs(connection, lexicon, known, sizes["associates"], random),
        PhrasePairs(lexicon, words + written, random).draw(sizes["phrases"]),
        FragmentPairs(lexicon, words + written, random).draw(sizes["fragments"]),
    )


def as_rows(
    decided: list[TeachingPair],
    drawn: Iterable[TeachingPair],
    excluded: set[frozenset[str]],
    random: Random,
) -> list[tuple[str, str, str, str]]:
    """Each pair once, with its first label and its split. Its sides are sorted."""
    rows, seen = [], set(excluded)
    for place, pair in enumerate(chain(decided, drawn)):
        fits = pair.x != pair.y and max(len(pair.x), len(pair.y)) <= MAX_PHRASE_LENGTH
        if fits and pair.key not in seen:
            seen.add(pair.key)
            held_out = place >= len(decided) and random.random() < _VAL_SHARE
            x, y, label = pair.swapped() if pair.x > pair.y else pair
            rows.append((x, y, label, "val" if held_out else "train"))
    return rows


def _mismatched(
    written: list[TeachingPair], lexicon: Lexicon, count: int, random: Random
) -> Iterator[TeachingPair]:
    """Random pairs of the written words, or the model would find any everyday words related."""
    for _ in range(count):
        x, y = random.choice(written).x, random.choice(random.choice(written)[:2])
        if not lexicon.relation(x, y):
            yield TeachingPair(x, y, "independent")


def _written(random: Random) -> list[TeachingPair]:
    pairs = []
    for line in written_pairs():
        by_label = defaultdict(list)
        for pair in line:
            by_label[pair.label].append(pair)
        for own in by_label.values():
            pairs += sample_up_to(random, own, _PAIRS_OF_A_LINE)
    random.shuffle(pairs)
    return pairs
