"""A probabilistic context-free grammar that parses and generates."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from nltk import PCFG, Nonterminal, ProbabilisticProduction, Tree

from featurestore.errors import FeatureStoreError, excerpt
from featurestore.parallel.compiling import map_on_cores
from featurestore.syntax.parsing.parser import ANY_TAG, Parser
from featurestore.syntax.parsing.rules import Rule, tree_rules, without_marks
from featurestore.syntax.parsing.sampling import Sampler
from featurestore.syntax.parsing.smoothing import smoothed
from featurestore.syntax.parsing.tokenizing import tokenize
from featurestore.syntax.scoring import Score, score
from featurestore.syntax.trees import ROOT, clean

# Time grows with the cube of a sentence's length, and memory with the square.
MAX_WORDS = 120
MAX_CHARACTERS = 10_000

# Typed text, or its words. Tags likewise: one string with spaces, or a list.
type Sentence = str | Sequence[str]


@dataclass(frozen=True)
class Parse:
    """A sentence's best tree. Without one it is false, `tree` is None and the logs are -inf."""

    words: tuple[str, ...]
    tree: Tree | None
    # Natural logarithms: of the best tree's probability, and of the sum over all trees.
    log_probability: float
    inside_log_probability: float | None
    # The refined grammar had no tree, so the tree and the numbers are a coarser grammar's.
    coarse: bool = False

    def __bool__(self) -> bool:
        return self.tree is not None


class Grammar:
    """A PCFG. Make one with `from_trees`, `from_pcfg` or `FeatureStore.grammar`.

    By default it parses with refined rules: annotated with parents, and Markovized to remember
    `horizontal` siblings (None for all). With `plain`, it parses with the rules of `to_pcfg`.
    """

    def __init__(
        self,
        counts: Mapping[Rule, float],
        *,
        plain: bool = False,
        horizontal: int | None = 2,
        start: str = ROOT,
        guess_unknown_words: bool = True,
    ) -> None:
        if not isinstance(counts, Mapping):
            raise FeatureStoreError("Make a grammar with Grammar.from_trees or Grammar.from_pcfg.")
        if not counts:
            raise FeatureStoreError("A grammar needs at least one tree with words.")
        if horizontal is not None and horizontal < 0:
            raise FeatureStoreError(f"horizontal counts siblings, so it cannot be {horizontal}.")
        self.plain, self.horizontal = plain, None if plain else horizontal
        self._start, self._guess = (start, ""), guess_unknown_words
        # Sorted, so that ties between trees do not depend on the order of the rules.
        self._counts = {rule: counts[rule] for rule in sorted(counts, key=tuple.__repr__)}

    @classmethod
    def from_trees(
        cls, trees: Iterable[Tree], *, plain: bool = False, horizontal: int | None = 2
    ) -> Self:
        """Count the trees' rules, under one ROOT and without function tags or traces."""
        if isinstance(trees, Tree):
            trees = [trees]
        counts = Counter(rule for tree in map(clean, trees) if tree for rule in tree_rules(tree))
        return cls(counts, plain=plain, horizontal=horizontal)

    @classmethod
    def from_pcfg(cls, pcfg: PCFG) -> Self:
        """Take an NLTK grammar as it is. A sentence with a word that it lacks has no parse."""
        weights: dict[Rule, float] = {}
        for production in pcfg.productions():
            if not production.rhs():
                raise FeatureStoreError(f"The rule {production} is empty, which CKY cannot use.")
            right = tuple(
                (str(child), "") if isinstance(child, Nonterminal) else str(child)
                for child in production.rhs()
            )
            if production.prob():
                rule = Rule((str(production.lhs()), ""), right)
                weights[rule] = weights.get(rule, 0) + production.prob()
        return cls(weights, plain=True, start=str(pcfg.start()), guess_unknown_words=False)

    @property
    def tags(self) -> frozenset[str]:
        """The part-of-speech tags."""
        return self._parser.lexicon.tags

    def to_pcfg(self) -> PCFG:
        """The plain rules with their relative frequencies, as an NLTK grammar."""
        totals: dict[str, float] = {}
        for rule, count in self._plain_counts.items():
            totals[rule.left[0]] = totals.get(rule.left[0], 0) + count
        productions = [
            ProbabilisticProduction(
                Nonterminal(left[0]),
                [child if isinstance(child, str) else Nonterminal(child[0]) for child in right],
                prob=count / totals[left[0]],
            )
            for (left, right), count in self._plain_counts.items()
        ]
        return PCFG(Nonterminal(self._start[0]), productions)

    def parse(
        self, sentence: Sentence, tags: Sentence | None = None, *, inside: bool = True
    ) -> Parse:
        """The most probable tree of a sentence, with any tags given. `_` leaves a word free."""
        return self._parse(*self._prepare(sentence, tags), inside)

    def parse_all(
        self,
        sentences: Iterable[Sentence],
        tags: Iterable[Sentence | None] | None = None,
        *,
        inside: bool = True,
        workers: int | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> list[Parse]:
        """Parse on all cores. Every sentence is checked before the first is parsed."""
        if isinstance(sentences, str):
            raise FeatureStoreError("parse_all takes a list of sentences. For one, use parse.")
        sentences = list(sentences)
        given = [None] * len(sentences) if tags is None else list(tags)
        if len(given) != len(sentences):
            raise FeatureStoreError(
                f"There are {len(sentences):,} sentences, and tags for {len(given):,}."
            )
        jobs = [self._prepare(*job) for job in zip(sentences, given, strict=True)]
        parses = []
        for parse in map_on_cores(lambda job: self._parse(*job, inside), jobs, workers):
            parses.append(parse)
            if progress:
                progress(len(parses), len(jobs))
        return parses

    def score(
        self,
        gold: Iterable[Tree],
        *,
        max_words: int = 40,
        gold_tags: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> Score:
        """Parse the words of the trees that have up to `max_words`, and `score` the parses."""
        trees = [tree for tree in map(clean, gold) if tree and len(tree.leaves()) <= max_words]
        known = self.tags if gold_tags else frozenset()
        tags = [[tag if tag in known else ANY_TAG for _, tag in tree.pos()] for tree in trees]
        words = [tree.leaves() for tree in trees]
        parses = self.parse_all(words, tags, inside=False, progress=progress)
        return score(trees, [parse.tree for parse in parses], max_words=max_words)

    def sample(self, count: int = 1, *, seed: int = 0, max_depth: int = 20) -> list[Tree]:
        """Random trees from the plain rules, with at most `max_depth` nodes above any word."""
        if count < 0:
            raise FeatureStoreError(f"Cannot draw {count} samples.")
        sampler = Sampler(self._plain_counts, self._start, max_depth)
        generator = random.Random(seed)
        return [sampler.draw(generator) for _ in range(count)]

    def __repr__(self) -> str:
        return f"<Grammar of {len(self._plain_counts):,} rules{', plain' * self.plain}>"

    @cached_property
    def _plain_counts(self) -> dict[Rule, float]:
        return without_marks(self._counts)

    @cached_property
    def _parser(self) -> Parser:
        counts = self._plain_counts if self.plain else smoothed(self._counts, self._start)
        return Parser(
            counts, self._start, self.horizontal, smooth=not self.plain, guess=self._guess
        )

    @cached_property
    def _coarse_parser(self) -> Parser:
        return Parser(self._plain_counts, self._start, 1, smooth=True, guess=True)

    def _prepare(
        self, sentence: Sentence, tags: Sentence | None
    ) -> tuple[list[str], list[str] | None]:
        if tags is not None:
            tags = tags.split() if isinstance(tags, str) else list(tags)
        if isinstance(sentence, str):
            _check_length(sentence, len(sentence), MAX_CHARACTERS, "characters")
            words = sentence.split()
            if tags is None or len(tags) != len(words):
                words = tokenize(sentence, self._parser.lexicon)
        elif isinstance(sentence, Iterable):
            words = list(sentence)
        else:
            words = [sentence]
        if not all(isinstance(word, str) and word for word in words):
            raise FeatureStoreError(f"Expected text or a list of words, found {excerpt(sentence)}.")
        text = " ".join(words)
        _check_length(text, len(words), MAX_WORDS, "words")
        if tags is not None:
            if len(tags) != len(words):
                raise FeatureStoreError(
                    f"{excerpt(text)} has {len(words)} words and {len(tags)} tags."
                )
            if unknown := [tag for tag in tags if tag != ANY_TAG and tag not in self.tags]:
                raise FeatureStoreError(
                    f"The grammar has no tag {excerpt(unknown[0])}. "
                    f"It has: {' '.join(sorted(self.tags))}"
                )
        return words, tags

    def _parse(self, words: list[str], tags: list[str] | None, inside: bool) -> Parse:
        parse = Parse(tuple(words), *self._parser.parse(words, tags, inside))
        if parse or self.plain:
            return parse
        tree, best, total = self._coarse_parser.parse(words, tags, inside)
        return Parse(parse.words, tree, best, total, coarse=tree is not None)


def _check_length(text: str, length: int, limit: int, unit: str) -> None:
    if length > limit:
        raise FeatureStoreError(
            f"A sentence may have {limit:,} {unit}, and {excerpt(text)} has {length:,}. "
            "Split it into shorter ones."
        )
