"""Random trees from a PCFG, generated top-down."""

import random
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from nltk import Tree
from numpy.typing import NDArray

from featurestore.errors import FeatureStoreError
from featurestore.syntax.parsing.rules import Rule, Symbol
from featurestore.syntax.trees import MAX_DEPTH, MAX_NODES


class Sampler:
    """Samples trees up to a given depth, in proportion to their probability, without rejection.

    A rule is weighted by the chance that all its children finish in the levels that remain.
    """

    def __init__(self, counts: Mapping[Rule, float], start: Symbol, max_depth: int) -> None:
        if not 1 <= max_depth <= MAX_DEPTH:
            raise FeatureStoreError(f"The depth must be from 1 to {MAX_DEPTH}, not {max_depth}.")
        self._start, self._max_depth = start, max_depth
        self._rules = list(counts)
        ids = {start: 0}
        lefts = np.array([ids.setdefault(rule.left, len(ids)) for rule in self._rules])
        links = [
            (number, ids.setdefault(child, len(ids)))
            for number, rule in enumerate(self._rules)
            for child in rule.right
            if not isinstance(child, str)
        ]
        owners, children = np.array(links, np.intp).reshape(-1, 2).T
        weights = np.array([counts[rule] for rule in self._rules], np.float64)
        weights /= np.bincount(lefts, weights)[lefts]

        self._weights: list[NDArray[np.float64]] = []
        finishes = np.zeros(len(ids))
        for _ in range(max_depth):
            self._weights.append(weights.copy())
            np.multiply.at(self._weights[-1], owners, finishes[children])
            finishes = np.minimum(np.bincount(lefts, self._weights[-1], len(ids)), 1)
        if not finishes[0]:
            raise FeatureStoreError(
                f"The grammar has no tree of depth {max_depth} or less. Allow a greater depth."
            )
        self._choices: dict[Symbol, list[int]] = defaultdict(list)
        for number, rule in enumerate(self._rules):
            self._choices[rule.left].append(number)
        self._cumulative: dict[tuple[Symbol, int], list[float]] = {}

    def draw(self, generator: random.Random) -> Tree:
        root = Tree(self._start[0], [])
        pending = [(root, self._start, self._max_depth)]
        for _ in range(MAX_NODES):
            node, symbol, levels = pending.pop()
            for child in self._choose(symbol, levels, generator).right:
                if isinstance(child, str):
                    node.append(child)
                else:
                    node.append(Tree(child[0], []))
                    pending.append((node[-1], child, levels - 1))
            if not pending:
                return root
        raise FeatureStoreError(f"A sample grew past {MAX_NODES:,} nodes. Choose a smaller depth.")

    def _choose(self, symbol: Symbol, levels: int, generator: random.Random) -> Rule:
        numbers = self._choices[symbol]
        if (symbol, levels) not in self._cumulative:
            self._cumulative[symbol, levels] = self._weights[levels - 1][numbers].cumsum().tolist()
        [number] = generator.choices(numbers, cum_weights=self._cumulative[symbol, levels])
        return self._rules[number]
