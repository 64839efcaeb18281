"""Find the most probable tree of a sentence under one grammar."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from nltk import Tree

from featurestore.syntax.parsing.binarizing import WORD, BinaryGrammar
from featurestore.syntax.parsing.cky import Scores, best_derivation, total_probability
from featurestore.syntax.parsing.lexicon import Lexicon
from featurestore.syntax.parsing.rules import Rule, Symbol

ANY_TAG = "_"


class Parser:
    """A binarized grammar and its lexicon."""

    def __init__(
        self,
        counts: Mapping[Rule, float],
        start: Symbol,
        horizontal: int | None,
        *,
        smooth: bool,
        guess: bool,
    ) -> None:
        self.grammar = BinaryGrammar(counts, start, horizontal)
        self.lexicon = Lexicon(counts, self.grammar.ids, smooth=smooth, guess=guess)

    def parse(
        self, words: Sequence[str], tags: Sequence[str] | None, inside: bool
    ) -> tuple[Tree | None, float, float | None]:
        """The best tree, its log probability and, if asked for, the words' log probability."""
        no_parse = None, -math.inf, -math.inf if inside else None
        if not words:
            return no_parse
        emissions = np.empty((len(words), len(self.grammar.ids)))
        for place, (word, tag) in enumerate(
            zip(words, tags or [ANY_TAG] * len(words), strict=True)
        ):
            emissions[place] = self.lexicon.emissions(word, None if tag == ANY_TAG else tag)
            if (WORD, word) in self.grammar.ids:
                emissions[place, self.grammar.ids[WORD, word]] = 1
        with np.errstate(divide="ignore"):
            logs = np.log(emissions)
        best, nodes = best_derivation(self.grammar.tables, self.grammar.best, logs)
        if best == -math.inf:
            return no_parse
        [tree] = self._unbinarize(iter(nodes.tolist()), words)
        return tree, best, self._inside(logs, best) if inside else None

    def _inside(self, logs: Scores, best: float) -> float:
        # Long sentences would underflow. Scale the words so that the best tree scores 1.
        scales = logs.max(axis=1, keepdims=True)
        scales += (best - scales.sum()) / len(logs)
        total = total_probability(self.grammar.tables, self.grammar.total, np.exp(logs - scales))
        return best + math.log(max(total, 1))

    def _unbinarize(self, nodes: Iterator[list[int]], words: Sequence[str]) -> list[Tree | str]:
        """The next node's tree or, for a state of binarization, its children."""
        top, bottom, start, end = next(nodes)
        if end - start == 1:
            children: list[Tree | str] = [words[start]]
        else:
            children = self._unbinarize(nodes, words) + self._unbinarize(nodes, words)
        if top < len(self.grammar.symbols):
            for symbol in reversed(self.grammar.chain(top, bottom)):
                if (label := self.grammar.symbols[symbol][0]) != WORD:
                    children = [Tree(label, children)]
        return children
