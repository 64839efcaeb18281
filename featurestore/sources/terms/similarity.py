"""Vectors for terms: positive PMI of their contexts, reduced by SVD (Levy et al. 2015)."""

from typing import TypeAlias

import numpy as np
import numpy.typing as npt
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from featurestore.readers.corpus.parses import Integers
from featurestore.sources.terms.contexts import Contexts
from featurestore.sources.terms.extraction import Occurrences, Vocabulary
from featurestore.sources.terms.text import Text

Matrix: TypeAlias = npt.NDArray[np.float32]

DIMENSIONS = 300
NEIGHBOURS = 50
# These two limits keep the work linear in the size of the corpus. The commonest terms are kept.
MAX_VECTORS = 60_000
MAX_CANDIDATES = 25_000
_CONTEXT_SMOOTHING = 0.75
_SINGULAR_VALUE_POWER = 0.5
_WEIGHTS = {
    Contexts.dependencies: 1.0,
    Contexts.conjuncts: 0.5,
    Contexts.adjacent_words: 0.7,
    Contexts.nearby_words: 0.7,
}
_ROWS_AT_ONCE = 500


def term_vectors(text: Text, vocabulary: Vocabulary) -> tuple[Integers, Matrix]:
    """The numbers of the terms that have a vector, commonest first, and their unit vectors."""
    numbers, contexts = commonest_terms(text, vocabulary)
    parts = [weight * _ppmi(count(contexts)) for count, weight in _WEIGHTS.items()]
    weights = sparse.hstack(parts, format="csr")
    has_contexts = np.diff(weights.indptr) > 0
    if not has_contexts.any():
        return numbers[:0], np.zeros((0, 1), np.float32)
    return numbers[has_contexts], _reduced(weights[has_contexts], DIMENSIONS)


def commonest_terms(text: Text, vocabulary: Vocabulary) -> tuple[Integers, Contexts]:
    start, stop, term = vocabulary.occurrences
    numbers = np.argsort(-np.bincount(term), kind="stable")[:MAX_VECTORS]
    rows = np.full(len(vocabulary.terms), -1, np.int32)
    rows[numbers] = np.arange(len(numbers))
    kept = rows[term] >= 0
    occurrences = Occurrences(start[kept], stop[kept], rows[term][kept])
    return numbers, Contexts(text, occurrences, len(numbers))


def _ppmi(counts: sparse.csr_array) -> sparse.csr_array:
    """Positive pointwise mutual information, in rows of length 1."""
    if not counts.nnz:
        return counts
    context_shares = counts.sum(axis=0) ** _CONTEXT_SMOOTHING
    context_shares /= context_shares.sum()
    totals = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    weights = counts.copy()
    weights.data = np.maximum(np.log(counts.data / totals / context_shares[counts.indices]), 0)
    weights.eliminate_zeros()
    return normalize(weights)


def _reduced(weights: sparse.csr_array, dimensions: int) -> Matrix:
    left, values, _ = randomized_svd(
        weights, min(dimensions, *weights.shape), n_iter=2, random_state=0
    )
    return normalize(left * values**_SINGULAR_VALUE_POWER).astype(np.float32)


def nearest_neighbours(vectors: Matrix) -> tuple[Integers, Matrix]:
    """For each row, the nearest of the first MAX_CANDIDATES rows, and their cosines."""
    candidates = vectors[:MAX_CANDIDATES]
    size = min(NEIGHBOURS, len(candidates))
    neighbours = np.empty((len(vectors), size), np.int32)
    scores = np.empty((len(vectors), size), np.float32)
    for first in range(0, len(vectors), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        cosines = vectors[rows] @ candidates.T
        np.fill_diagonal(cosines[:, first:], -1)
        best = np.sort(np.argpartition(cosines, -size)[:, -size:])
        found = np.take_along_axis(cosines, best, axis=1)
        order = np.argsort(-found, kind="stable")
        neighbours[rows] = np.take_along_axis(best, order, axis=1)
        scores[rows] = np.take_along_axis(found, order, axis=1)
    return neighbours, scores
