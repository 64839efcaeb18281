from collections import Counter

import pytest
from nltk import PCFG

from featurestore import FeatureStoreError
from featurestore.syntax import Grammar


def test_sampled_rule_frequencies_match_the_grammar(trees):
    grammar = Grammar.from_trees(trees)
    rules = [rule for tree in grammar.sample(4000, max_depth=100) for rule in tree.productions()]
    counts = Counter((rule.lhs(), rule.rhs()) for rule in rules)
    totals = Counter(rule.lhs() for rule in rules)
    for rule in grammar.to_pcfg().productions():
        p, draws = rule.prob(), totals[rule.lhs()]
        assert abs(counts[rule.lhs(), rule.rhs()] / draws - p) <= 4 * (p * (1 - p) / draws) ** 0.5


def test_the_seed_alone_decides(trees):
    first = Grammar.from_trees(trees).sample(20, seed=7)
    assert first == Grammar.from_trees(trees[::-1]).sample(20, seed=7)
    assert first != Grammar.from_trees(trees).sample(20, seed=8)


def test_a_bound_keeps_the_odds_between_the_trees_within_it():
    grammar = Grammar.from_pcfg(PCFG.fromstring("S -> S S [0.9] | 'a' [0.1]"))
    lengths = Counter(len(tree.leaves()) for tree in grammar.sample(4000, max_depth=2))
    assert set(lengths) == {1, 2}
    assert lengths[2] / 4000 == pytest.approx(0.009 / 0.109, abs=0.015)


@pytest.mark.parametrize(("depth", "message"), [(2, "no tree of depth 2"), (0, "from 1 to 300")])
def test_impossible_depths_are_refused(trees, depth, message):
    with pytest.raises(FeatureStoreError, match=message):
        Grammar.from_trees(trees).sample(max_depth=depth)
