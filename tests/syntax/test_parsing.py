import math
import os
import pickle
import random
import subprocess
import sys
from functools import cache

import pytest
from nltk import PCFG, Nonterminal, Tree, ViterbiParser, induce_pcfg

from featurestore import FeatureStoreError
from featurestore.syntax import Grammar, brackets, clean, read_tree
from featurestore.syntax.grammar import MAX_WORDS
from tests.syntax.examples import random_pcfg


def sentences(seed, pcfg, longest):
    generator = random.Random(seed)
    words = sorted({word for rule in pcfg.productions() for word in rule.rhs()} & set("abc"))
    return [generator.choices(words, k=size) for size in range(1, longest + 1)]


def log_probability(pcfg, tree):
    rules = {(rule.lhs(), rule.rhs()): rule.prob() for rule in pcfg.productions()}
    return sum(math.log(rules[rule.lhs(), rule.rhs()]) for rule in tree.productions())


def every_probability(pcfg, words):
    """The probability of each tree over the words, one by one."""

    @cache
    def derive(symbols, start, end):
        first, *rest = symbols
        if rest:
            return [
                left * right
                for middle in range(start + 1, end)
                for left in derive((first,), start, middle)
                for right in derive(tuple(rest), middle, end)
            ]
        if isinstance(first, str):
            return [1.0] if words[start:end] == [first] else []
        return [
            rule.prob() * below
            for rule in pcfg.productions(first)
            for below in derive(rule.rhs(), start, end)
        ]

    return derive((pcfg.start(),), 0, len(words))


@pytest.mark.parametrize("seed", range(25))
def test_best_parse_equals_nltks(seed):
    pcfg = random_pcfg(seed)
    grammar = Grammar.from_pcfg(pcfg)
    for words in sentences(seed, pcfg, 7):
        parse = grammar.parse(words)
        expected = next(ViterbiParser(pcfg).parse(words), None)
        assert bool(parse) == (expected is not None)
        if parse:
            assert parse.log_probability == pytest.approx(math.log(expected.prob()))
            assert parse.log_probability == pytest.approx(log_probability(pcfg, parse.tree))
            assert parse.tree.leaves() == words


@pytest.mark.parametrize("seed", range(25))
def test_inside_probability_is_the_sum_over_all_trees(seed):
    pcfg = random_pcfg(seed, cycles=False)
    grammar = Grammar.from_pcfg(pcfg)
    for words in sentences(seed, pcfg, 4):
        found = math.exp(grammar.parse(words).inside_log_probability)
        assert found == pytest.approx(math.fsum(every_probability(pcfg, words)), rel=1e-9, abs=0)


def test_inside_probability_sums_unary_cycles_and_ignores_dead_ones():
    pcfg = PCFG.fromstring("""
        S -> A [0.5] | 'a' [0.25] | X [0.25]
        A -> S [0.5] | 'b' [0.5]
        X -> Y [1.0]
        Y -> X [1.0]""")
    parse = Grammar.from_pcfg(pcfg).parse(["a"])
    assert math.exp(parse.log_probability) == pytest.approx(0.25)
    assert math.exp(parse.inside_log_probability) == pytest.approx(0.25 / (1 - 0.25))


def test_long_improbable_sentence_does_not_underflow():
    pcfg = PCFG.fromstring("S -> S S [0.000001] | 'a' [0.999999]")
    parse = Grammar.from_pcfg(pcfg).parse(["a"] * MAX_WORDS)
    joins = MAX_WORDS - 1
    each = joins * math.log(1e-6) + MAX_WORDS * math.log(0.999999)
    catalan = math.comb(2 * joins, joins) // (joins + 1)
    assert parse.log_probability == pytest.approx(each)
    assert parse.inside_log_probability == pytest.approx(each + math.log(catalan))


@pytest.mark.parametrize("options", [{"plain": True}, {}, {"horizontal": 1}, {"horizontal": None}])
def test_binarization_round_trips(trees, options):
    for tree in trees:
        expected = clean(tree)
        words, tags = zip(*expected.pos(), strict=True)
        assert Grammar.from_trees([tree], **options).parse(words, tags).tree == expected


def test_plain_grammar_is_the_treebanks_relative_frequencies(trees):
    rules = [rule for tree in trees for rule in clean(tree).productions()]
    expected = induce_pcfg(Nonterminal("ROOT"), rules)
    grammar = Grammar.from_trees(trees, plain=True)
    assert set(grammar.to_pcfg().productions()) == set(expected.productions())
    parse = grammar.parse("The dog chased the cat.")
    best = next(ViterbiParser(expected).parse(list(parse.words)))
    assert parse.log_probability == pytest.approx(math.log(best.prob()))


def test_markovization_derives_a_longer_rule_than_any_seen():
    tree = read_tree("(NP (DT a) (JJ big) (JJ big) (JJ big) (NN dog))")
    words, tags = "a big big big big dog", "DT JJ JJ JJ JJ NN"
    assert not Grammar.from_trees([tree], plain=True).parse(words, tags)
    parse = Grammar.from_trees([tree]).parse(words, tags)
    assert (len(parse.tree[0]), parse.coarse) == (6, False)


def test_a_rule_unseen_under_its_parent_falls_to_the_coarse_grammar(trees):
    parse = Grammar.from_trees(trees).parse("a small cat eat Rex .", "DT JJ NN VBP NNP .")
    assert parse.coarse
    assert [child.label() for child in parse.tree[0]] == ["NP", "VP", "."]


@pytest.mark.parametrize("plain", [False, True])
def test_unknown_words_and_other_spellings(trees, plain):
    parse = Grammar.from_trees(trees, plain=plain).parse("THE zebra startled a small yak.")
    assert [tag for _, tag in parse.tree.pos()] == ["DT", "NN", "VBD", "DT", "JJ", "NN", "."]
    assert parse.log_probability <= parse.inside_log_probability < 0


@pytest.mark.parametrize("plain", [False, True])
def test_given_tags_overrule_the_lexicon(trees, plain):
    tags = ["DT", "NN", "VBD", "DT", "JJ", "NN", "."]
    parse = Grammar.from_trees(trees, plain=plain).parse("The chased dog a cat small.", tags)
    assert [tag for _, tag in parse.tree.pos()] == tags


def test_typed_sentences_are_split_like_the_treebank(trees):
    grammar = Grammar.from_trees(trees)
    assert grammar.parse("It’s a well-fed dog (Rex).").words == (
        *("It", "'s", "a", "well-fed", "dog", "-LRB-", "Rex", "-RRB-", "."),
    )
    hyphens = Grammar.from_trees([read_tree("(ADJP (RB ill) (HYPH -) (VBN bred))")])
    assert hyphens.parse("well-fed -LRB-").words == ("well", "-", "fed", "-LRB-")


def test_a_final_abbreviation_keeps_its_full_stop():
    grammar = Grammar.from_trees([read_tree("(NP (DT the) (NNP U.S.) (. .))")])
    assert grammar.parse("the U.S.").words == ("the", "U.S.", ".")


@pytest.mark.parametrize(
    ("phrase", "category"), [("in the garden", "PP"), ("chased a small cat", "VP")]
)
def test_a_phrase_parses_alone_though_no_such_root_was_seen(trees, phrase, category):
    assert Grammar.from_trees(trees).parse(phrase).tree[0].label() == category


def test_brackets_as_words_parse_and_print_escaped(trees):
    parse = Grammar.from_trees(trees).parse(["a", "big", "old", "dog", "(", "Rex", ")"])
    assert read_tree(brackets(parse.tree)) == clean(trees[-1])


@pytest.mark.parametrize("words", [["b", "a"], ["a", "z"], []])
def test_no_parse_is_a_result(words):
    parse = Grammar.from_pcfg(PCFG.fromstring("S -> 'a' 'b' [1.0]")).parse(words)
    assert not parse
    assert parse.tree is None
    assert parse.log_probability == parse.inside_log_probability == -math.inf


def test_batch_equals_single_parses_also_after_pickling(trees):
    grammar = Grammar.from_trees(trees)
    texts = [" ".join(clean(tree).leaves()) for tree in trees] * 5
    expected = [grammar.parse(text) for text in texts]
    assert pickle.loads(pickle.dumps(grammar)).parse_all(texts, workers=3) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dog " * (MAX_WORDS + 1)], "may have 120 words"),
        (["dog " * 1_000_000], "may have 10,000 characters"),
        (["the dog", "DT"], "2 words and 1 tags"),
        (["the dog", "DT NOUN"], "no tag 'NOUN'"),
        ([[("dog", "NN")]], "list of words"),
        ([None], "list of words"),
    ],
)
def test_bad_sentences_are_refused(trees, arguments, message):
    with pytest.raises(FeatureStoreError, match=message):
        Grammar.from_trees(trees).parse(*arguments)


def test_bad_treebanks_are_refused():
    deep = Tree("NN", ["dog"])
    for _ in range(5000):
        deep = Tree("NP", [deep])
    for trees, message in [
        ([], "at least one tree"),
        ([deep], "300 levels"),
        ([Tree("NP", ["the", "dog"])], "needs a tag"),
        (["(NN dog)"], "expected an nltk.Tree"),
    ]:
        with pytest.raises(FeatureStoreError, match=message):
            Grammar.from_trees(trees)


@pytest.mark.slow
def test_compiled_code_is_cached_between_runs(tmp_path):
    program = (
        "from featurestore.syntax import *; from featurestore.syntax import fragments\n"
        "from featurestore.syntax.parsing import cky\n"
        "tree = read_tree('(NP (DT a) (NN dog))')\n"
        "Grammar.from_trees([tree]).parse('a dog'); tree_kernel(tree, tree)\n"
        "for f in cky.best_derivation, cky.total_probability, fragments.shared_fragments:\n"
        "    print(f.stats.cache_hits.total(), f.stats.cache_misses.total(), end=' ')"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", program]
    runs = [subprocess.check_output(command, env=environment, text=True) for _ in range(2)]
    assert runs == ["0 1 " * 3, "1 0 " * 3]
