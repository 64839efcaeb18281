"""Floors on real data. benchmarks/syntax.py gives the full figures."""

import gzip

import pytest

from featurestore.readers.corpus.treebank import read_treebank
from featurestore.syntax import Grammar
from featurestore.syntax.dependencies import dependencies

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def dev(shared):
    return read_treebank(shared / "treebanks/craft-dev.mrg.gz")


def test_parsing_accuracy(shared, dev):
    grammar = Grammar.from_trees(read_treebank(shared / "treebanks/craft-train.mrg.gz"))
    assert grammar.score(dev[::10]).f1 >= 79


def test_head_rules_agree_with_crafts_dependencies(shared, dev):
    text = gzip.decompress((shared / "corpora/craft.conll.gz").read_bytes()).decode()
    blocks = text.strip().split("\n\n")[-len(dev) :]
    expected = [int(line.split("\t")[6]) for block in blocks for line in block.split("\n")]
    found = [head for tree in dev for head in dependencies(tree).heads]
    assert sum(a == b for a, b in zip(expected, found, strict=True)) >= 0.95 * len(expected)
