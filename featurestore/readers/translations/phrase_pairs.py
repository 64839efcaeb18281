"""The phrase pairs that are consistent with a word alignment (Koehn, Och and Marcu 2003).

Two spans are consistent if a link joins them and no link leaves them. A batch of sentences is
laid end to end, so that each step runs on all of its spans at once.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featurestore.readers.columns import normalize_short
from featurestore.readers.translations.bitext import SentencePair
from featurestore.readers.translations.phrase_tables import unescape
from featurestore.text import MAX_PHRASE_LENGTH

type Positions = NDArray[np.int64]


class _Side:
    """One language's tokens, and the range of positions that each is linked to."""

    def __init__(self, sentences: list[list[str]]) -> None:
        self.lengths = np.array([len(sentence) for sentence in sentences])
        self.offsets = np.cumsum(self.lengths) - self.lengths
        self.starts = np.repeat(self.offsets, self.lengths)
        self.ends = self.starts + np.repeat(self.lengths, self.lengths)
        tokens = pa.array(chain.from_iterable(sentences), pa.large_string()).dictionary_encode()
        words = [normalize_short(unescape(token)) for token in tokens.dictionary.to_pylist()]
        self.ids = tokens.indices.to_numpy()
        self.sizes = np.array([len(word) for word in words], np.int64)[self.ids]
        self.words = pa.array(words, pa.string())
        self.lowest = np.full(len(self.ids), np.iinfo(np.int64).max)
        self.highest = np.full(len(self.ids), -1)

    def link(self, own: Positions, other: Positions) -> None:
        np.minimum.at(self.lowest, own, other)
        np.maximum.at(self.highest, own, other)

    def fits(self, first: Positions, last: Positions) -> NDArray[np.bool_]:
        """Which spans make a phrase that is neither empty nor too long."""
        before = np.concatenate([[0], np.cumsum(self.sizes + (self.sizes > 0))])
        size = before[last + 1] - before[first] - 1
        return np.asarray((size > 0) & (size <= MAX_PHRASE_LENGTH))

    def phrases(self, first: Positions, last: Positions) -> pa.Array:
        counts = last - first + 1
        offsets = np.concatenate([[0], np.cumsum(counts)])
        positions = np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], counts)
        # A token of white space alone keeps its place in the alignment, but is no word.
        visible = self.sizes[positions] > 0
        offsets = np.concatenate([[0], np.cumsum(visible)])[offsets].astype(np.int32)
        words = self.words.take(self.ids[positions[visible]])
        return pc.binary_join(pa.ListArray.from_arrays(offsets, words), " ")


def extract_phrase_pairs(sentences: Sequence[SentencePair], max_words: int) -> pa.Table:
    """Rows of first, second and count, with at most `max_words` tokens on each side."""
    one = _Side([sentence.first for sentence in sentences])
    two = _Side([sentence.second for sentence in sentences])
    links = np.fromiter(chain.from_iterable(sentence.links for sentence in sentences), np.int64)
    link_counts = [len(sentence.links) // 2 for sentence in sentences]
    in_one = links[::2] + np.repeat(one.offsets, link_counts)
    in_two = links[1::2] + np.repeat(two.offsets, link_counts)
    one.link(in_one, in_two)
    two.link(in_two, in_one)

    tight = np.concatenate(list(_consistent_spans(one, two, max_words)), axis=1)
    spans = np.concatenate(list(_widened(tight, two, max_words)), axis=1)
    first, last, low, high = spans[:, one.fits(*spans[:2]) & two.fits(*spans[2:])]
    pairs = pa.table({"first": one.phrases(first, last), "second": two.phrases(low, high)})
    counted = pairs.group_by(["first", "second"], use_threads=False).aggregate([([], "count_all")])
    return counted.rename_columns({"count_all": "count"})


def _consistent_spans(one: _Side, two: _Side, max_words: int) -> Iterator[Positions]:
    """Each span of the first side, with the least span of the second that is consistent with it."""
    first = np.arange(len(one.ids))
    low, high = one.lowest, one.highest
    for extra in range(max_words):
        inside = first + extra < one.ends[first]
        first, last = first[inside], first[inside] + extra
        low = np.minimum(low[inside], one.lowest[last])
        high = np.maximum(high[inside], one.highest[last])
        spans = np.stack([first, last, low, high])[:, high >= 0]
        spans = spans[:, spans[3] - spans[2] < max_words]
        consistent = np.ones(spans.shape[1], bool)
        for step in range(max_words):
            token = np.minimum(spans[2] + step, spans[3])
            consistent &= (two.lowest[token] >= spans[0]) & (two.highest[token] <= spans[1])
        yield spans[:, consistent]


def _widened(spans: Positions, two: _Side, max_words: int) -> Iterator[Positions]:
    """The spans, and each way to add unlinked neighbours to their second side."""
    for _ in range(max_words):
        wider = spans
        for _ in range(max_words):
            yield wider
            wider = _take_in(wider, 3, +1, two, max_words)
        spans = _take_in(spans, 2, -1, two, max_words)


def _take_in(spans: Positions, edge: int, step: int, two: _Side, max_words: int) -> Positions:
    token = spans[edge] + step
    inside = (two.starts[spans[edge]] <= token) & (token < two.ends[spans[edge]])
    spans = spans[:, inside & (spans[3] - spans[2] + 1 < max_words)]
    spans[edge] += step
    return spans[:, two.highest[spans[edge]] < 0]
