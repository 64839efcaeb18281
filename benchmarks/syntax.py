"""Parsing and tree kernels: accuracy, and speed on one core against NLTK and plain Python.

python -m benchmarks.syntax [accuracy] [parsing] [heads] [cky] [kernels]
"""

import argparse
import gc
import gzip
import math
import random
import statistics
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from nltk import Nonterminal, Tree, ViterbiParser, induce_pcfg

from featurestore.readers.corpus.treebank import read_treebank
from featurestore.syntax import Grammar, clean, kernel_matrix
from featurestore.syntax.dependencies import dependencies
from featurestore.syntax.trees import is_tag

DATA = Path(__file__).parents[2] / "shared" / "data"
MATRIX_SIZE = 2000
SAMPLED_CELLS = 20_000


@cache
def treebank(name: str) -> list[Tree]:
    trees = read_treebank(DATA / "treebanks" / f"{name}.gz")
    gc.freeze()
    return trees


def timed[Result](work: Callable[[], Result]) -> tuple[Result, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def accuracy() -> None:
    """F1 from words alone, up to 40 words. GUM has no split, so runs of 100 trees are dealt out."""
    gum = treebank("gum.ptb")
    gum_train = [tree for number, tree in enumerate(gum) if number // 100 % 10]
    gum_test = [tree for number, tree in enumerate(gum) if not number // 100 % 10]
    craft = Grammar.from_trees(treebank("craft-train.mrg"))
    for title, grammar, gold in [
        ("craft-train on craft-dev", craft, treebank("craft-dev.mrg")),
        ("nine tenths of GUM on the rest", Grammar.from_trees(gum_train), gum_test),
        ("craft-train on that tenth of GUM", craft, gum_test),
    ]:
        score = grammar.score(gold)
        print(
            f"{title}: F1 {score.f1:.1f}, precision {score.precision:.1f}, recall "
            f"{score.recall:.1f} ({score.sentences:,} sentences, {score.unparsed} without a parse)"
        )


def parsing() -> None:
    """What users get by default: the refined grammar, from words, with the inside probability."""
    grammar = Grammar.from_trees(treebank("craft-train.mrg"))
    sentences = (clean(tree).leaves() for tree in treebank("craft-dev.mrg"))
    chosen = [words for words in sentences if len(words) == 20]
    grammar.parse(chosen[0])
    seconds = statistics.median(timed(lambda w=words: grammar.parse(w))[1] for words in chosen)
    print(f"default parser: {seconds * 1000:.1f} ms, median of {len(chosen)} sentences of 20 words")


def heads() -> None:
    """Agreement with CRAFT's own dependencies, over all tokens, punctuation included."""
    with gzip.open(DATA / "corpora" / "craft.conll.gz", "rt", encoding="utf-8") as file:
        blocks = file.read().strip().split("\n\n")
    tokens = same_head = same_edge = 0
    trees = treebank("craft-train.mrg") + treebank("craft-dev.mrg")
    for block, tree in zip(blocks, trees, strict=True):
        rows, ours = [line.split("\t") for line in block.split("\n")], dependencies(tree)
        assert len(rows) == len(ours.words)
        for row, head, label in zip(rows, ours.heads, ours.labels, strict=True):
            tokens += 1
            same_head += int(row[6]) == head
            same_edge += (int(row[6]), row[7]) == (head, label)
    print(f"heads: {same_head / tokens:.1%} of {tokens:,}; with labels {same_edge / tokens:.1%}")


def cky() -> None:
    """The first 20-word sentence of craft-dev, as tags, under craft-train's tag-level rules."""

    def over_tags(node: Tree) -> Tree | str:
        return node.label() if is_tag(node) else Tree(node.label(), map(over_tags, node))

    trees = [over_tags(clean(tree)) for tree in treebank("craft-train.mrg")]
    pcfg = induce_pcfg(Nonterminal("ROOT"), [rule for tree in trees for rule in tree.productions()])
    sentences = (over_tags(clean(tree)).leaves() for tree in treebank("craft-dev.mrg"))
    tags = next(sentence for sentence in sentences if len(sentence) == 20)
    grammar = Grammar.from_pcfg(pcfg)
    parse = grammar.parse(tags)
    ours = statistics.median(timed(lambda: grammar.parse(tags, inside=False))[1] for _ in range(50))
    expected, baseline = timed(lambda: next(ViterbiParser(pcfg, max_time=None).parse(tags)))
    assert math.isclose(parse.log_probability, math.log(expected.prob()))
    print(
        f"CKY, 20 words, {len(pcfg.productions()):,} rules: NLTK {baseline:.1f} s, "
        f"ours {ours * 1000:.2f} ms, {baseline / ours:,.0f} times as fast"
    )


def prepare(tree: Tree) -> tuple[list[int], list[list[int]]]:
    """Each node's rule, as a number, and its children: done once, and not timed."""
    nodes = list(tree.subtrees())
    numbers = {id(node): number for number, node in enumerate(nodes)}
    return (
        [hash(node.productions()[0]) for node in nodes],
        [[numbers[id(child)] for child in node if isinstance(child, Tree)] for node in nodes],
    )


def memoised_kernel(
    a: tuple[list[int], list[list[int]]], b: tuple[list[int], list[list[int]]]
) -> int:
    """Collins and Duffy's recursion over all pairs of nodes."""
    (rules_a, children_a), (rules_b, children_b) = a, b
    memo: dict[tuple[int, int], int] = {}

    def common(i: int, j: int) -> int:
        if rules_a[i] != rules_b[j]:
            return 0
        if (i, j) not in memo:
            children = zip(children_a[i], children_b[j], strict=True)
            memo[i, j] = math.prod(1 + common(*pair) for pair in children)
        return memo[i, j]

    return sum(common(i, j) for i in range(len(rules_a)) for j in range(len(rules_b)))


def kernels() -> None:
    """The baseline is timed on random cells, and scaled to half of the symmetric matrix."""
    trees = [clean(tree) for tree in treebank("craft-dev.mrg")[:MATRIX_SIZE]]
    kernel_matrix(trees[:2])
    matrix, ours = timed(lambda: kernel_matrix(trees, workers=1))
    prepared, generator = [prepare(tree) for tree in trees], random.Random(0)
    cells = [generator.choices(range(MATRIX_SIZE), k=2) for _ in range(SAMPLED_CELLS)]
    values, sampled = timed(lambda: [memoised_kernel(prepared[i], prepared[j]) for i, j in cells])
    assert np.allclose([matrix[i, j] for i, j in cells], [float(value) for value in values])
    baseline = sampled / SAMPLED_CELLS * MATRIX_SIZE * (MATRIX_SIZE + 1) / 2
    print(
        f"kernel matrix, {MATRIX_SIZE:,} trees: Python {baseline:.0f} s (scaled from "
        f"{SAMPLED_CELLS:,} cells), ours {ours:.2f} s, {baseline / ours:,.0f} times as fast"
    )


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, parsing, heads, cky, kernels)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(parts)}. By default all.")
    parser.add_argument("--db", help="Unused: nothing here needs a database.")
    for name in parser.parse_args().parts or parts:
        if name not in parts:
            parser.error(f"there is no part named {name!r}")
        parts[name]()


if __name__ == "__main__":
    main()
