"""Trees as arrays, and the compiled count of the fragments that they share."""

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
from nltk import Tree
from numpy.typing import NDArray

from featurestore.errors import excerpt
from featurestore.parallel.compiling import compiled
from featurestore.syntax.trees import MAX_NODES, TreeError

# Kernels do not recurse, so only memory limits them: depth times nodes, at worst.
MAX_KERNEL_DEPTH = 3_000

Ids = NDArray[np.int64]


class Forest(NamedTuple):
    """The nodes of many trees, each tree in preorder. Words are part of their parent's rule."""

    # Tree t has the nodes first_node[t]:first_node[t + 1].
    first_node: Ids
    rule: Ids
    # The node's parent (-1 at a root), and which of its children the node is.
    parent: Ids
    position: Ids
    # A node's place is its number when all are ordered by rule, and then by tree.
    first_place: Ids
    tree_at: NDArray[np.uint32]
    # The places of children. A rule's block has a row for each position, a column for each node.
    first_child: Ids
    children: NDArray[np.uint32]


def encode(trees: Iterable[Tree], words: bool) -> Forest:
    """Number the rules of some trees. Without `words`, all words count as equal."""
    numbers: dict[Hashable, int] = {}
    first_node = [0]
    nodes: list[int] = []
    for tree in trees:
        if not isinstance(tree, Tree):
            raise TreeError(f"expected an nltk.Tree, found {excerpt(tree)}")
        pending = [(tree, -1, 0, 1)]
        for number in range(first_node[-1], first_node[-1] + MAX_NODES):
            node, above, place, depth = pending.pop()
            if depth > MAX_KERNEL_DEPTH:
                raise TreeError(f"a kernel's tree may be {MAX_KERNEL_DEPTH:,} levels deep")
            key, subtrees = [node.label()], 0
            for child in node:
                if isinstance(child, Tree):
                    key.append(child.label())
                    pending.append((child, number, subtrees, depth + 1))
                    subtrees += 1
                else:
                    key.append((child,) if words else ())
            nodes += (numbers.setdefault(tuple(key), len(numbers)), above, place, subtrees)
            if not pending:
                break
        else:
            raise TreeError(f"a tree may have {MAX_NODES:,} nodes, and this one has more")
        first_node.append(number + 1)

    rule, parent, position, subtree_counts = np.array(nodes, np.int64).reshape(-1, 4).T.copy()
    arity = np.zeros(len(numbers), np.int64)
    arity[rule] = subtree_counts
    sizes = np.bincount(rule)
    first_place = np.concatenate([[0], np.cumsum(sizes)])
    first_child = np.concatenate([[0], np.cumsum(sizes * arity)])
    order = np.argsort(rule, kind="stable")
    places = np.argsort(order)
    below = np.flatnonzero(parent >= 0)
    block = rule[parent[below]]
    column = places[parent[below]] - first_place[block]
    children = np.empty(len(below), np.uint32)
    children[first_child[block] + position[below] * sizes[block] + column] = places[below]
    tree_at = np.repeat(np.arange(len(first_node) - 1, dtype=np.uint32), np.diff(first_node))[order]
    return Forest(
        np.array(first_node), rule, parent, position, first_place, tree_at, first_child, children
    )


@compiled
def shared_fragments(
    forest: Forest, tree: int, start: int, stop: int, decay: float, cut: float, logs: bool
) -> NDArray[np.float64]:
    """The kernel of one tree with each of the trees start:stop or, with `logs`, its logarithm.

    A node is compared only with nodes that have the same rule (Moschitti 2006). A fragment may
    end at any child if `cut` is 1, and only at words if it is 0.
    """
    first_node, rules, parents, positions, first_place, tree_at, first_child, children = forest
    nothing = -np.inf if logs else 0.0
    if logs:
        decay, cut = math.log(decay), 0.0 if cut else -np.inf
    sums = np.full(stop - start, nothing)
    # For each node on the way down: its number, its first match's place, and its matches' scores.
    path = [(0, 0, sums)][:0]
    for upcoming in range(first_node[tree], first_node[tree + 1] + 1):
        finished = upcoming == first_node[tree + 1]
        while path and (finished or path[-1][0] != parents[upcoming]):
            node, low, scores = path.pop()
            owners = tree_at[low : low + len(scores)]
            for match in range(len(scores)):
                column = np.uint64(owners[match] - start)
                if logs:
                    sums[column] = np.logaddexp(sums[column], scores[match])
                else:
                    sums[column] += scores[match]
            if not path:
                break
            parent, parent_low, products = path[-1]
            rule = rules[parent]
            size = first_place[rule + 1] - first_place[rule]
            offset = first_child[rule] + positions[node] * size + parent_low - first_place[rule]
            places = children[offset : offset + len(products)]
            for match in range(len(products)):
                # Unsigned, so that one comparison checks both bounds.
                index = np.uint64(places[match] - low)
                score = scores[index] if index < np.uint64(len(scores)) else nothing
                if logs:
                    products[match] += np.logaddexp(cut, score)
                else:
                    products[match] *= cut + score
        if not finished:
            rule = rules[upcoming]
            owners = tree_at[first_place[rule] : first_place[rule + 1]]
            skipped = np.searchsorted(owners, start)
            matches = np.full(np.searchsorted(owners, stop) - skipped, decay)
            path.append((upcoming, first_place[rule] + skipped, matches))
    return sums
