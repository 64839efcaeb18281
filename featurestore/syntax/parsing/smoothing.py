"""Smoothing: pseudo-counts for plausible rules that the treebank lacks."""

from collections import defaultdict
from collections.abc import Mapping

from featurestore.syntax.parsing.rules import SEE_GRANDPARENT, Rule, Symbol

# The total pseudo-count that a symbol gets from its category's rules under other parents.
_PSEUDO_COUNT = 2.0
# A rule is added only if it would get at least this probability.
_LEAST_SHARE = 0.02
# The pseudo-count of ROOT -> phrase rules, for each tree of the treebank.
_PHRASE_SHARE = 0.02


def smoothed(counts: Mapping[Rule, float], start: Symbol) -> dict[Rule, float]:
    """Smooth the counts, and let any phrase be a whole input, which is rare in a treebank."""
    phrases: dict[Symbol, float] = defaultdict(float)
    for rule, count in counts.items():
        if rule.word is None:
            phrases[rule.left] += count
    added = phrases.pop(start, 0) * _PHRASE_SHARE
    total, shared = sum(phrases.values()), _shared_between_parents(counts)
    for symbol, count in phrases.items():
        alone = Rule(start, (symbol,))
        shared[alone] = shared.get(alone, 0) + added * count / total
    return shared


def _shared_between_parents(counts: Mapping[Rule, float]) -> dict[Rule, float]:
    """Give a rare symbol the common rules that its category has under any parent.

    With a small treebank, an object NP could otherwise not use a rule seen only in subject NPs.
    """
    totals: dict[Symbol, float] = defaultdict(float)
    pools: dict[Symbol, dict[tuple[Symbol | str, ...], float]] = defaultdict(
        lambda: defaultdict(float)
    )
    for rule, count in counts.items():
        totals[rule.left] += count
        if rule.word is None and not any(child[0] in SEE_GRANDPARENT for child in rule.right):
            pools[_under_any_parent(rule.left)][rule.right] += count
    common = {}
    for symbol, pool in pools.items():
        total = sum(pool.values())
        added = ((right, _PSEUDO_COUNT * count / total) for right, count in pool.items())
        common[symbol] = [(right, count) for right, count in added if count >= _LEAST_SHARE]
    shared = dict(counts)
    for symbol, total in totals.items():
        for right, count in common.get(_under_any_parent(symbol), ()):
            if count >= _LEAST_SHARE * total:
                shared[Rule(symbol, right)] = shared.get(Rule(symbol, right), 0) + count
    return shared


def _under_any_parent(symbol: Symbol) -> Symbol:
    return symbol[0], symbol[1].partition(" ")[2]
