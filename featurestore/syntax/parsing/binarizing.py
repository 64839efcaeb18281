"""A grammar as the arrays that CKY reads: binary rules, and whole chains of unary rules."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from featurestore.syntax.parsing.rules import Rule, Symbol

Ids = NDArray[np.uint32]
# The category of the symbol that stands for a word inside a longer rule. Its mark is the word.
WORD = "\0"


class Tables(NamedTuple):
    """Symbols are numbered with the grammar's own first, and then the states of binarization."""

    # Binary rules, ordered by left child: those of symbol s are first_rule[s]:first_rule[s + 1].
    first_rule: Ids
    left: Ids
    right: Ids
    parent: Ids
    # The same rules' numbers, ordered by parent.
    first_expansion: Ids
    expansions: Ids
    # Unary chains, the empty ones included, ordered by their lowest symbol.
    first_chain: Ids
    chain_top: Ids


class Weights(NamedTuple):
    """Viterbi weights (logs, best chains) or inside weights (probabilities, summed chains)."""

    rules: NDArray[np.float64]
    chains: NDArray[np.float64]


class BinaryGrammar:
    """A left-binarized grammar. Its intermediate states are removed from each parse.

    With `horizontal=None` a state is a whole prefix of a rule, and every tree keeps its
    probability. Otherwise it is a rule's left side and the last `horizontal` children so far.
    """

    def __init__(self, counts: Mapping[Rule, float], start: Symbol, horizontal: int | None) -> None:
        self.ids: dict[Symbol, int] = {start: 0}
        for rule in counts:
            for symbol in (rule.left, *(rule.right if rule.word is None else ())):
                self.ids.setdefault(_as_symbol(symbol), len(self.ids))
        self.symbols = list(self.ids)

        states: dict[Hashable, int] = {}
        totals: dict[int, float] = defaultdict(float)
        unary: dict[tuple[int, int], float] = {}
        binary: dict[tuple[int, int, int], float] = defaultdict(float)
        for rule, count in counts.items():
            top = self.ids[rule.left]
            totals[top] += count
            if rule.word is not None:
                continue
            children = tuple(self.ids[_as_symbol(child)] for child in rule.right)
            left = children[0]
            if len(children) == 1:
                unary[left, top] = count
                continue
            for end, right in enumerate(children[1:-1], 2):
                if horizontal is None:
                    key: Hashable = (left, right)
                else:
                    key = (top, children[max(end - horizontal, 0) : end])
                state = states.setdefault(key, len(self.ids) + len(states))
                binary[left, right, state] += count
                totals[state] += count
                left = state
            binary[left, children[-1], top] += count

        size = len(self.ids) + len(states)
        ordered = sorted(binary)
        lefts, rights, parents = np.array(ordered, np.uint32).reshape(-1, 3).T.copy()
        probabilities = np.array([binary[rule] / totals[rule[2]] for rule in ordered], np.float64)
        bottoms, tops, best, sums = self._close(
            {link: count / totals[link[1]] for link, count in unary.items()},
            {self.ids[rule.left] for rule in counts if rule.word is not None or rule.right[1:]},
        )
        self.tables = Tables(
            _offsets(lefts, size),
            lefts,
            rights,
            parents,
            _offsets(parents, size),
            np.argsort(parents, kind="stable").astype(np.uint32),
            _offsets(bottoms, len(self.ids)),
            tops,
        )
        self.best = Weights(np.log(probabilities), best)
        self.total = Weights(probabilities, sums)

    def chain(self, top: int, bottom: int) -> list[int]:
        """The symbols on the best unary chain, from the top down."""
        symbols = [top]
        while symbols[-1] != bottom:
            symbols.append(self._below[bottom, symbols[-1]])
        return symbols

    def _close(
        self, unary: dict[tuple[int, int], float], grounded: set[int]
    ) -> tuple[Ids, Ids, NDArray[np.float64], NDArray[np.float64]]:
        """The chains' bottoms, tops, best log probabilities and summed probabilities."""
        linked = sorted({symbol for link in unary for symbol in link})
        chains = {(symbol, symbol): (0.0, 1.0) for symbol in range(len(self.ids))}
        self._below: dict[tuple[int, int], int] = {}
        if linked:
            links = tuple(np.searchsorted(linked, np.array(list(unary))).T.astype(np.int32))
            step = np.array(list(unary.values()))
            shape = (len(linked), len(linked))
            cost, previous = dijkstra(
                csr_array((np.abs(np.log(step)), links), shape), return_predecessors=True
            )
            reached = np.isfinite(cost)
            # A unary cycle that can never derive a word would make the sum diverge.
            useful = reached[[symbol in grounded for symbol in linked]].any(axis=0)
            steps = csr_array((step, links), shape).toarray() * useful[:, None]
            sums = np.linalg.inv(np.eye(len(linked)) - steps)
            for low, high in np.argwhere(reached).tolist():
                chains[linked[low], linked[high]] = (-cost[low, high], sums[low, high])
                if low != high:
                    self._below[linked[low], linked[high]] = linked[previous[low, high]]
        ordered = sorted(chains)
        bottoms, tops = np.array(ordered, np.uint32).T.copy()
        best, total = np.array([chains[ends] for ends in ordered]).T.copy()
        return bottoms, tops, best, total


def _as_symbol(child: Symbol | str) -> Symbol:
    return (WORD, child) if isinstance(child, str) else child


def _offsets(keys: Ids, size: int) -> Ids:
    return np.concatenate([[0], np.cumsum(np.bincount(keys, minlength=size))]).astype(np.uint32)
