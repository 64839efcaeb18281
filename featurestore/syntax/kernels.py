"""Tree kernels: subset trees (Collins and Duffy 2001), subtrees (Vishwanathan and Smola 2002).

Trees are compared as they are given. `clean` strips a treebank tree's function tags and traces.
"""

import math
from collections.abc import Iterable
from decimal import Context, Decimal
from typing import Literal

import numpy as np
from nltk import Tree
from numpy.typing import NDArray

from featurestore.errors import FeatureStoreError, excerpt
from featurestore.parallel.compiling import map_on_cores
from featurestore.syntax.fragments import encode, shared_fragments

type Kind = Literal["subset", "subtree"]
type Values = NDArray[np.float64]

_CUTS = {"subset": 1.0, "subtree": 0.0}
_ROWS_PER_TASK = 64
# The product of two kernels between this and its inverse cannot overflow or underflow.
_LARGE = 1e150


def tree_kernel(
    a: Tree,
    b: Tree,
    *,
    decay: float = 1.0,
    normalize: bool = False,
    kind: Kind = "subset",
    words: bool = True,
) -> float:
    """The number of pairs of equal fragments, each weighted by `decay` for each rule in it.

    `normalize` divides by the geometric mean of each tree's kernel with itself. Without `words`,
    words are ignored. A value too large for a float comes as an int, rounded to 10 digits.
    """
    kernel = _Kernel([a, b], decay, kind, words)
    if normalize:
        return float(kernel.normalized(0, 1, 2, kernel.own_values())[0])
    if math.isfinite(value := float(kernel.values(0, 1, 2)[0])):
        return value
    return int(Context(prec=10).exp(Decimal(kernel.logs(0, 1, 2)[0])))


def kernel_matrix(
    trees: Iterable[Tree],
    others: Iterable[Tree] | None = None,
    *,
    decay: float = 1.0,
    normalize: bool = False,
    kind: Kind = "subset",
    words: bool = True,
    workers: int | None = None,
) -> Values:
    """`tree_kernel` with a row for each of `trees`, and a column for each of `others` or of them.

    For scikit-learn, fit on `kernel_matrix(train)` and predict from `kernel_matrix(test, train)`.
    """
    rows = _as_list(trees)
    columns = [] if others is None else _as_list(others)
    kernel = _Kernel(rows + columns, decay, kind, words)
    own = kernel.own_values() if normalize else None
    matrix = np.zeros((len(rows), len(rows if others is None else columns)))

    def fill(first: int) -> None:
        for row in range(first, min(first + _ROWS_PER_TASK, len(rows))):
            span = (0, row + 1) if others is None else (len(rows), len(rows) + len(columns))
            values = (
                kernel.values(row, *span) if own is None else kernel.normalized(row, *span, own)
            )
            if not np.isfinite(values).all():
                raise FeatureStoreError(
                    f"The tree at index {row} has a kernel beyond the range of floats. "
                    "Normalize the matrix, or use a smaller decay."
                )
            matrix[row, : len(values)] = values
            if others is None:
                matrix[: len(values), row] = values

    list(map_on_cores(fill, range(0, len(rows), _ROWS_PER_TASK), workers))
    return matrix


def diversity(
    trees: Tree | Iterable[Tree],
    *more: Tree,
    decay: float = 1.0,
    kind: Kind = "subset",
    words: bool = True,
) -> float:
    """1 minus the normalized kernel: of `diversity(a, b)`, or averaged over a list's pairs."""
    trees = [trees, *more] if isinstance(trees, Tree | str) else [*trees, *more]
    if len(trees) < 2:
        raise FeatureStoreError(f"Diversity needs at least two trees, and got {len(trees)}.")
    similar = kernel_matrix(trees, decay=decay, normalize=True, kind=kind, words=words)
    return float((1 - similar).sum() / (len(trees) * (len(trees) - 1)))


def normalized_pairs(
    trees: list[Tree], pairs: Iterable[tuple[int, int]], *, words: bool = True
) -> list[float]:
    """The normalized subset-tree kernel of many pairs, each given as two indexes into `trees`."""
    kernel = _Kernel(trees, 1.0, "subset", words)
    own = kernel.own_values()
    return [float(kernel.normalized(a, b, b + 1, own)[0]) for a, b in pairs]


class _Kernel:
    """One tree against a range of trees: in floats, and in logarithms where those overflow."""

    def __init__(self, trees: list[Tree], decay: float, kind: Kind, words: bool) -> None:
        if not 0 < decay <= 1:
            raise FeatureStoreError(f"The decay must be above 0 and at most 1, not {decay}.")
        if kind not in _CUTS:
            raise FeatureStoreError(f"A kernel's kind is subset or subtree, not {excerpt(kind)}.")
        self._forest, self._count = encode(trees, words), len(trees)
        self._settings = float(decay), _CUTS[kind]

    def values(self, tree: int, start: int, stop: int) -> Values:
        return shared_fragments(self._forest, tree, start, stop, *self._settings, False)

    def logs(self, tree: int, start: int, stop: int) -> Values:
        return shared_fragments(self._forest, tree, start, stop, *self._settings, True)

    def own_values(self) -> tuple[Values, Values]:
        """Each tree's kernel with itself, NaN if out of range, and its logarithm."""
        own = np.array([self.values(tree, tree, tree + 1)[0] for tree in range(self._count)])
        own[(own > _LARGE) | (own < 1 / _LARGE)] = np.nan
        logs = np.log(own)
        for tree in np.flatnonzero(np.isnan(own)).tolist():
            logs[tree] = self.logs(tree, tree, tree + 1)[0]
        return own, logs

    def normalized(self, tree: int, start: int, stop: int, own: tuple[Values, Values]) -> Values:
        scales, log_scales = own
        values = self.values(tree, start, stop)
        shares = values / np.sqrt(scales[tree] * scales[start:stop])
        if (extreme := np.isnan(shares)).any():
            with np.errstate(divide="ignore"):
                logs = np.log(values)
            # Two equal trees whose kernels are out of range must round the same way.
            if np.isnan(scales[tree]) or np.isinf(values).any():
                logs = self.logs(tree, start, stop)
            logs -= (log_scales[tree] + log_scales[start:stop]) / 2
            shares[extreme] = np.exp(logs[extreme])
        return np.asarray(np.minimum(shares, 1))


def _as_list(trees: Iterable[Tree]) -> list[Tree]:
    if isinstance(trees, Tree):
        raise FeatureStoreError("kernel_matrix takes lists of trees. For two, use tree_kernel.")
    return list(trees)
