"""Seeded train, val and test splits, and a summary of what leaks between splits."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featurestore.errors import FeatureStoreError, excerpt
from featurestore.readers.pairs.columns import SPLITS, UNUSED
from featurestore.text import normalize

METHODS = ("random", "stratified", "lexical")
_UNUSED_CODE = len(SPLITS)

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class SplitSummary:
    """What the splits hold and share. Phrases compare in normal form; unused rows share nothing."""

    # Rows by split.
    rows: dict[str, int]
    # Distinct pairs, and distinct words, that two splits both have, under keys like "train/test".
    # A pair and its reverse count as one.
    shared_pairs: dict[str, int]
    shared_words: dict[str, int]
    # Distinct pairs that have more than one label, and the first few of them.
    conflicting_pairs: int
    conflict_examples: list[list[str]]

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for JSON. `SplitSummary(**values)` restores them."""
        return asdict(self)


class _Phrases(NamedTuple):
    """A table's sides as numbers of distinct normal forms, and those forms' words as numbers."""

    x: Integers
    y: Integers
    forms: list[str]
    # Form i has the words `words[offsets[i] : offsets[i + 1]]`.
    words: Integers
    offsets: Integers
    word_count: int


def assign_splits(
    table: pa.Table, method: str, fractions: Sequence[float] = (0.7, 0.05, 0.25), seed: int = 0
) -> pa.Table:
    """The same rows in the same order, with a new `split` column.

    Every method keeps a pair together with its copies and its reverse. `stratified` splits each
    label by the fractions. `lexical` lets no word into two splits (Levy et al. 2015): rows that
    would straddle two get the split `unused`, and the fractions are those of the other rows.
    """
    if method not in METHODS:
        raise FeatureStoreError(f"Split by random, stratified or lexical, not {excerpt(method)}.")
    if len(fractions) != 3 or min(fractions) < 0 or not abs(math.fsum(fractions) - 1) < 1e-6:
        raise FeatureStoreError(
            f"The fractions of train, val and test must be three numbers that add up to 1, such as "
            f"0.7, 0.05, 0.25. Found {excerpt(list(fractions))}."
        )
    if seed < 0:
        raise FeatureStoreError(f"The seed must be 0 or more, not {seed}.")
    shares = np.array(fractions, np.float64)
    # NumPy keeps this generator's numbers the same in every release.
    random = np.random.RandomState(np.random.PCG64(seed))
    phrases = _number_phrases(table)
    if not len(table):
        codes = np.empty(0, np.int64)
    elif method == "lexical":
        codes = _split_words(phrases, shares, random)
    else:
        strata = _strata(table) if method == "stratified" else np.zeros(len(table), np.int64)
        codes = _split_pairs(phrases, strata, shares, random)
    splits = pa.array([*SPLITS, UNUSED]).take(codes)
    if "split" in table.column_names:
        return table.set_column(table.schema.get_field_index("split"), "split", splits)
    return table.append_column("split", splits)


def check_splits(table: pa.Table) -> SplitSummary:
    """Count rows by split, what two splits share, and pairs with conflicting labels.

    A row without a split counts as train.
    """
    names = (*SPLITS, UNUSED)
    codes = np.asarray(pc.index_in(table["split"], pa.array(names)).fill_null(0))
    counts = np.bincount(codes, minlength=len(names))
    phrases = _number_phrases(table)
    pairs, distinct = _number_pairs(phrases)
    groups = pair_groups(phrases.x, phrases.y)
    has_pair, has_word = {}, {}
    for code, name in enumerate(SPLITS):
        if counts[code]:
            rows = codes == code
            has_pair[name] = _marks(len(distinct), groups[rows])
            has_form = _marks(len(phrases.forms), np.append(phrases.x[rows], phrases.y[rows]))
            words = phrases.words[np.repeat(has_form, np.diff(phrases.offsets))]
            has_word[name] = _marks(phrases.word_count, words)

    labels, _ = _number(table["label"])
    labelled = labels >= 0
    one_label = np.full(len(distinct), -1)
    one_label[pairs[labelled]] = labels[labelled]
    conflicts = np.unique(pairs[labelled & (labels != one_label[pairs])])
    examples = [divmod(key, len(phrases.forms)) for key in distinct.take(conflicts[:5]).to_pylist()]
    return SplitSummary(
        rows={name: int(count) for name, count in zip(names, counts, strict=True) if count},
        shared_pairs=_overlaps(has_pair),
        shared_words=_overlaps(has_word),
        conflicting_pairs=len(conflicts),
        conflict_examples=[[phrases.forms[x], phrases.forms[y]] for x, y in examples],
    )


def pair_groups(x: Integers, y: Integers) -> Integers:
    """Number the rows from 0, so that a pair, its copies and its reverse get one number.

    `x` and `y` number the sides' normal forms.
    """
    low, high = np.minimum(x, y), np.maximum(x, y)
    return _number(pa.array(low * (high.max(initial=0) + 1) + high))[0]


def _marks(size: int, positions: Integers) -> NDArray[np.bool_]:
    marks = np.zeros(size, np.bool_)
    marks[positions] = True
    return marks


def _overlaps(marks: dict[str, NDArray[np.bool_]]) -> dict[str, int]:
    return {
        f"{first}/{second}": int(np.count_nonzero(marks[first] & marks[second]))
        for first, second in combinations(marks, 2)
    }


def _number(values: pa.Array | pa.ChunkedArray) -> tuple[Integers, pa.Array]:
    """Each value's place among the distinct values (-1 for null), and those values."""
    whole = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    encoded = whole.dictionary_encode()
    return np.asarray(encoded.indices.fill_null(-1), np.int64), encoded.dictionary


def _number_phrases(table: pa.Table) -> _Phrases:
    sides = [side.cast(pa.large_string()).combine_chunks() for side in (table["x"], table["y"])]
    written, spellings = _number(pa.concat_arrays(sides))
    form_of, forms = _number(pa.array(map(normalize, spellings.to_pylist()), pa.large_string()))
    pieces = pc.split_pattern(forms, " ")
    words, vocabulary = _number(pieces.values)
    x, y = np.split(form_of[written], 2)
    offsets = np.asarray(pieces.offsets, np.int64)
    return _Phrases(x, y, forms.to_pylist(), words, offsets, len(vocabulary))


def _number_pairs(phrases: _Phrases) -> tuple[Integers, pa.Array]:
    return _number(pa.array(phrases.x * len(phrases.forms) + phrases.y))


def _strata(table: pa.Table) -> Integers:
    if "label" not in table.column_names or table["label"].null_count == len(table):
        raise FeatureStoreError("A stratified split needs labels, and these pairs have none.")
    return _number(table["label"])[0] + 1


def _cut(places: Floats, shares: Floats) -> Integers:
    """The split of each place between 0 and 1."""
    return np.searchsorted(np.cumsum(shares)[:-1] / shares.sum(), places, side="right")


def _split_pairs(
    phrases: _Phrases, strata: Integers, shares: Floats, random: np.random.RandomState
) -> Integers:
    """Shuffle each stratum's groups of pairs, and cut that order by numbers of rows."""
    pairs = pair_groups(phrases.x, phrases.y)
    _, first_rows, sizes = np.unique(pairs, return_index=True, return_counts=True)
    stratum = strata[first_rows]
    order = np.lexsort((random.random_sample(len(sizes)), stratum))
    totals = np.bincount(stratum, sizes)
    before = np.cumsum(totals) - totals
    middles = np.empty(len(sizes))
    middles[order] = np.cumsum(sizes[order]) - sizes[order] / 2
    return _cut((middles - before[stratum]) / totals[stratum], shares)[pairs]


def _split_words(phrases: _Phrases, shares: Floats, random: np.random.RandomState) -> Integers:
    """Shuffle the words, and move the two cuts until the usable rows have the fractions."""
    places = _line_up_words(phrases, random)[phrases.words]
    lowest = np.minimum.reduceat(places, phrases.offsets[:-1])
    highest = np.maximum.reduceat(places, phrases.offsets[:-1])
    first = np.minimum(lowest[phrases.x], lowest[phrases.y])
    last = np.maximum(highest[phrases.x], highest[phrases.y])

    def stretch_end(start: int, rows: float) -> int:
        """Where a stretch of words from `start` has enough whole rows."""
        ends = last[first >= start]
        wanted = round(rows)
        if wanted > len(ends):
            return phrases.word_count + 1
        return int(np.partition(ends, wanted - 1)[wanted - 1]) + 1 if wanted else start

    def cuts_for(total: int) -> list[int]:
        cuts = [0]
        for share in shares:
            cuts.append(stretch_end(cuts[-1], max(share * total, 1) if share else 0))
        return cuts[1:]

    # The greatest number of surviving rows for which the three stretches fit.
    totals = range(1, len(first) + 1)
    kept = bisect_left(totals, True, key=lambda total: cuts_for(total)[-1] > phrases.word_count)
    if not kept:
        raise FeatureStoreError(
            "These pairs are too few, or share too many words, for a lexical split. "
            "Try another seed, or a stratified split."
        )
    cuts = cuts_for(kept)[: np.flatnonzero(shares)[-1]]
    from_first, from_last = (np.searchsorted(cuts, ends, side="right") for ends in (first, last))
    return np.where(from_first == from_last, from_first, _UNUSED_CODE)


def _line_up_words(phrases: _Phrases, random: np.random.RandomState) -> Integers:
    """Each word's place in a random order, in which words that rows connect stay together."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    heads = phrases.words[phrases.offsets[:-1]]
    ends = (
        np.append(heads[phrases.x], np.repeat(heads, np.diff(phrases.offsets))),
        np.append(heads[phrases.y], phrases.words),
    )
    size = phrases.word_count
    links = coo_array((np.ones(len(ends[0]), np.bool_), ends), shape=(size, size))
    count, component = connected_components(links, directed=False)
    order = np.lexsort((random.random_sample(size), random.random_sample(count)[component]))
    return np.argsort(order)
