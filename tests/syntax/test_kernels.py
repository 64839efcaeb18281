import math
import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
from nltk import Tree
from sklearn.svm import SVC

from featurestore import FeatureStoreError
from featurestore.syntax import diversity, kernel_matrix, read_tree, tree_kernel
from tests.syntax.examples import random_tree

BIG = read_tree("(NP (DT a) (JJ big) (NN dog))")
OLD = read_tree("(NP (DT a) (JJ old) (NN dog))")
BARKS = read_tree("(VP (VBZ barks))")


def fragments(node, kind):
    """Every fragment rooted at a node, written out, with its number of rules."""
    options = [
        [(repr(child), 0)]
        if isinstance(child, str)
        else fragments(child, kind) + [(child.label(), 0)] * (kind == "subset")
        for child in node
    ]
    return [
        (f"({node.label()} {' '.join(text for text, _ in parts)})", 1 + sum(n for _, n in parts))
        for parts in product(*options)
    ]


def brute_force(a, b, kind, decay):
    left, right = (
        Counter(found for node in tree.subtrees() for found in fragments(node, kind))
        for tree in (a, b)
    )
    return sum(count * right[found] * decay ** found[1] for found, count in left.items())


def wide(size, changed=0):
    return Tree("S", [Tree("W", [f"{index}{'!' * (index < changed)}"]) for index in range(size)])


def chain(depth):
    tree = Tree("W", ["w"])
    for _ in range(depth - 1):
        tree = Tree("S", [Tree("W", ["w"]), tree])
    return tree


def test_two_noun_phrases_that_differ_in_the_adjective():
    assert tree_kernel(BIG, OLD) == 6
    assert tree_kernel(BIG, OLD, kind="subtree") == 2
    assert tree_kernel(BIG, OLD, words=False) == tree_kernel(BIG, BIG) == 11
    assert tree_kernel(BIG, OLD, normalize=True) == pytest.approx(6 / 11)


@pytest.mark.parametrize("kind", ["subset", "subtree"])
@pytest.mark.parametrize("decay", [1, 0.4])
def test_kernels_equal_a_count_of_shared_fragments(kind, decay):
    generator = random.Random(0)
    trees = [random_tree(generator, 4) for _ in range(25)] + [Tree("A", ["x", Tree("B", ["x"])])]
    expected = np.array([[brute_force(a, b, kind, decay) for b in trees] for a in trees])
    options = {"kind": kind, "decay": decay}
    assert kernel_matrix(trees, **options) == pytest.approx(expected)
    assert [tree_kernel(trees[3], b, **options) for b in trees] == pytest.approx(expected[3])
    shares = expected / np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    found = kernel_matrix(trees[:7], trees[5:], normalize=True, **options)
    assert found == pytest.approx(shares[:7, 5:])


def test_large_trees_do_not_overflow():
    assert tree_kernel(wide(100), wide(100)) == pytest.approx(2**100)
    assert abs(tree_kernel(wide(2000), wide(2000)) - 2**2000) < 2**2000 // 10**9
    assert tree_kernel(wide(2000), wide(2000, 3), normalize=True) == pytest.approx(1 / 8)
    assert tree_kernel(chain(1500), chain(1500), normalize=True) == 1
    mixed = [wide(2000), Tree("W", ["7"]), wide(2000, 1), BIG]
    matrix = kernel_matrix(mixed, normalize=True)
    assert (matrix.diagonal() == 1).all()
    assert (matrix[0, 2], matrix[0, 3]) == (pytest.approx(0.5), 0)
    assert math.log2(matrix[0, 1]) == pytest.approx(-1000)
    with pytest.raises(FeatureStoreError, match="Normalize the matrix"):
        kernel_matrix(mixed)


def test_matrix_suits_scikit_learn():
    generator = random.Random(1)
    trees = [Tree("S", [random_tree(generator, 3), [BIG, BARKS][n % 2]]) for n in range(200)]
    labels = [n % 2 for n in range(200)]
    matrix = kernel_matrix(trees[:150], normalize=True)
    assert (matrix == matrix.T).all()
    assert np.linalg.eigvalsh(matrix).min() > -1e-9
    model = SVC(kernel="precomputed").fit(matrix, labels[:150])
    assert model.score(kernel_matrix(trees[150:], trees[:150], normalize=True), labels[150:]) == 1


def test_diversity_of_a_pair_and_of_a_set():
    assert diversity(BIG, OLD) == pytest.approx(5 / 11)
    assert diversity(BIG, OLD, words=False) == diversity(BIG, BIG) == 0
    assert diversity([BIG, OLD, BARKS]) == pytest.approx((5 / 11 + 1 + 1) / 3)


def test_no_trees_give_an_empty_matrix():
    assert kernel_matrix([]).shape == (0, 0)
    assert kernel_matrix([BIG], [], normalize=True).shape == (1, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tree_kernel(BIG, None), "expected an nltk.Tree"),
        (lambda: tree_kernel(BIG, OLD, decay=0), "above 0"),
        (lambda: tree_kernel(BIG, OLD, kind="partial"), "subset or subtree"),
        (lambda: tree_kernel(BIG, chain(3001)), "3,000 levels"),
        (lambda: tree_kernel(BIG, wide(30_000)), "30,000 nodes"),
        (lambda: kernel_matrix(BIG, OLD), "lists of trees"),
        (lambda: diversity([BIG]), "at least two"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(FeatureStoreError, match=message):
        call()
