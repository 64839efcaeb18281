"""Exact weighted CKY, compiled: the best derivation, and the sum over all derivations.

The chart is filled a row at a time, from the last word back; a row is all the spans that start at
one word. Only the grammar's own symbols are right children, so only they are kept. The far more
numerous states live for one row, and memory stays small enough for the processor's cache.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from featurestore.parallel.compiling import compiled
from featurestore.syntax.parsing.binarizing import Tables, Weights

Scores = NDArray[np.float64]
# Unsigned indexes spare Numba the test for negative ones, and let it use vector instructions.
_index = np.uint64
_signed: Callable[[Any], Any] = np.int64


class Chart(NamedTuple):
    """The work space for one sentence."""

    # By start, symbol and end, after unary chains.
    scores: Scores
    # By start and symbol: only ends in the range nearest:beyond have scores.
    nearest: NDArray[np.uint32]
    beyond: NDArray[np.uint32]
    # The current row before unary chains, by slot and end. A state gets a slot when first reached.
    row: Scores
    slots: NDArray[np.uint32]
    owners: NDArray[np.uint32]


@compiled
def best_derivation(
    tables: Tables, weights: Weights, words: Scores
) -> tuple[float, NDArray[np.int64]]:
    """The best log probability of symbol 0 over words, which are given as each symbol's score.

    With it come the nodes in preorder: the top and the bottom of a unary chain, start and end.
    """
    length = len(words)
    chart = _fill(tables, weights, words, np.bool_(False))
    best = chart.scores[0, 0, length]
    nodes = np.zeros((2 * length - 1, 4), np.int64)
    if best == -np.inf:
        return best, nodes[:0]
    pending = [(0, 0, length)]
    current = 0
    for node in nodes:
        top, start, end = pending.pop()
        if start != current:
            # In preorder, each row is refilled only once, since its longest span comes first.
            _fill_row(tables, weights, words, chart, start, end, np.bool_(False))
            current = start
        bottom = _best_bottom(tables, weights, chart, top, end)
        node[0], node[1], node[2], node[3] = top, bottom, start, end
        if end - start > 1:
            rule, middle = _best_split(tables, weights, chart, bottom, start, end)
            pending.append((_signed(tables.right[rule]), middle, end))
            pending.append((_signed(tables.left[rule]), start, middle))
    return best, nodes


@compiled
def total_probability(tables: Tables, weights: Weights, words: Scores) -> float:
    """The inside probability of symbol 0 over the words."""
    return float(_fill(tables, weights, words, np.bool_(True)).scores[0, 0, len(words)])


@compiled
def _fill(tables: Tables, weights: Weights, words: Scores, summing: np.bool_) -> Chart:
    length, symbols = words.shape
    size = len(tables.first_rule) - 1
    chart = Chart(
        np.full((length, symbols, length + 1), 0.0 if summing else -np.inf),
        np.zeros((length + 1, symbols), np.uint32),
        np.zeros((length + 1, symbols), np.uint32),
        np.empty((size, length + 1)),
        np.zeros(size, np.uint32),
        np.zeros(size, np.uint32),
    )
    for start in range(length - 1, -1, -1):
        _fill_row(tables, weights, words, chart, start, length, summing)
    return chart


@compiled
def _fill_row(
    tables: Tables,
    weights: Weights,
    words: Scores,
    chart: Chart,
    start: int,
    last: int,
    summing: np.bool_,
) -> None:
    """Score the spans from `start` that end by `last`, shortest first."""
    scores, nearest, beyond, row, slots, owners = chart
    first_rule, _, rights, parents, _, _, first_chain, chain_top = tables
    rule_weights, chain_weights = weights
    symbols = words.shape[1]
    nothing = 0.0 if summing else -np.inf
    # A grammar symbol's slot is its number. So a state never has slot 0, which means none.
    slots[:] = 0
    for symbol in range(symbols):
        slots[symbol] = owners[symbol] = symbol
        row[symbol, start + 1 : last + 1] = nothing
        row[symbol, start + 1] = words[start, symbol]
    used = symbols

    for middle in range(start + 1, last + 1):
        for bottom in range(symbols):
            below = row[bottom, middle]
            if below == nothing:
                continue
            for chain in range(first_chain[bottom], first_chain[bottom + 1]):
                top = chain_top[chain]
                if summing:
                    scores[start, top, middle] += below * chain_weights[chain]
                else:
                    score = below + chain_weights[chain]
                    scores[start, top, middle] = max(scores[start, top, middle], score)
                if beyond[start, top] == 0:
                    nearest[start, top] = middle
                beyond[start, top] = max(beyond[start, top], middle + 1)
        if middle == last:
            break

        at, stop = _index(middle), _index(last + 1)
        for slot in range(used):
            left = scores[start, slot, at] if slot < symbols else row[slot, at]
            if left == nothing:
                continue
            owner = owners[slot]
            for rule in range(first_rule[owner], first_rule[owner + 1]):
                right = rights[rule]
                if beyond[at, right] == 0:
                    continue
                parent = parents[rule]
                if parent >= symbols and slots[parent] == 0:
                    slots[parent], owners[used] = used, parent
                    row[used, start + 1 : last + 1] = nothing
                    used += 1
                target = slots[parent]
                ends = range(_index(nearest[at, right]), min(_index(beyond[at, right]), stop))
                if summing:
                    weight = left * rule_weights[rule]
                    for end in ends:
                        row[target, end] += weight * scores[at, right, end]
                else:
                    weight = left + rule_weights[rule]
                    for end in ends:
                        row[target, end] = max(row[target, end], weight + scores[at, right, end])


@compiled
def _best_bottom(tables: Tables, weights: Weights, chart: Chart, top: int, end: int) -> int:
    symbols = len(tables.first_chain) - 1
    best, found = -np.inf, top
    if top < symbols:
        for bottom in range(symbols):
            for chain in range(tables.first_chain[bottom], tables.first_chain[bottom + 1]):
                if tables.chain_top[chain] == top:
                    score = chart.row[bottom, end] + weights.chains[chain]
                    if score > best:
                        best, found = score, bottom
    return found


@compiled
def _best_split(
    tables: Tables, weights: Weights, chart: Chart, parent: int, start: int, end: int
) -> tuple[int, int]:
    symbols = len(tables.first_chain) - 1
    best, found = -np.inf, (0, 0)
    for place in range(tables.first_expansion[parent], tables.first_expansion[parent + 1]):
        rule = _signed(tables.expansions[place])
        left, right = tables.left[rule], tables.right[rule]
        if left >= symbols and chart.slots[left] == 0:
            continue
        for middle in range(start + 1, end):
            if left < symbols:
                score = chart.scores[start, left, middle]
            else:
                score = chart.row[chart.slots[left], middle]
            score = score + weights.rules[rule] + chart.scores[middle, right, end]
            if score > best:
                best, found = score, (rule, middle)
    return found
