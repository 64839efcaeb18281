"""Vectors for terms: positive PMI of their contexts, reduced by SVD (Levy et al. 2015)."""

import numpy as np
import numpy.typing as npt
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from featurestore.readers.corpus.parses import Integers
from featurestore.sources.terms.contexts import Contexts
from featurestore.sources.terms.extraction import Occurrences, Vocabulary
from featurestore.sources.terms.text import Text

type Matrix = npt.NDArray[np.float32]

DIMENSIONS = 300
NEIGHBOURS = 50
# These limits keep the work linear in the size of the corpus. The commonest terms are kept.
MAX_VECTORS = 60_000
MAX_CANDIDATES = 25_000
_MAX_FITTED = 10_000
_MAX_CONTEXTS = 15_000
_CONTEXT_SMOOTHING = 0.75
# With as many dimensions as terms, every term would be unlike every other.
_TERMS_PER_DIMENSION = 4
_WEIGHTS = {
    Contexts.dependencies: 1.0,
    Contexts.conjuncts: 0.3,
    Contexts.adjacent_words: 0.7,
    Contexts.nearby_words: 0.4,
}
_ROWS_AT_ONCE = 500
_NEGLIGIBLE = 1e-4


def term_vectors(text: Text, vocabulary: Vocabulary) -> tuple[Integers, Matrix]:
    """The numbers of the terms that have a vector, commonest first, and their unit vectors."""
    start, stop, term = vocabulary.occurrences
    numbers = np.argsort(-np.bincount(term), kind="stable")[:MAX_VECTORS]
    rows = np.full(len(vocabulary.terms), -1, np.int32)
    rows[numbers] = np.arange(len(numbers))
    kept = rows[term] >= 0
    contexts = Contexts(text, Occurrences(start[kept], stop[kept], rows[term][kept]), len(numbers))
    parts = [weight * _weighted(count(contexts)) for count, weight in _WEIGHTS.items()]
    vectors = _reduced(sparse.hstack(parts, format="csr"))
    lengths = np.linalg.norm(vectors, axis=1)
    has_vector = lengths > _NEGLIGIBLE
    return numbers[has_vector], vectors[has_vector] / lengths[has_vector, None]


def _weighted(counts: sparse.csr_array) -> sparse.csr_array:
    """Positive PMI in rows of length 1. The log of the count keeps rare contexts from ruling."""
    if not counts.nnz:
        return counts
    context_shares = counts.sum(axis=0) ** _CONTEXT_SMOOTHING
    context_shares /= context_shares.sum()
    totals = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    pmi = np.log(counts.data / totals / context_shares[counts.indices])
    weights = counts.copy()
    weights.data = np.maximum(pmi, 0) * np.log1p(counts.data)
    weights.eliminate_zeros()
    return normalize(weights)[:, :_MAX_CONTEXTS]


def _reduced(weights: sparse.csr_array) -> Matrix:
    """Every row, on the singular vectors of the commonest terms' rows, all weighted alike."""
    fitted = weights[:_MAX_FITTED]
    if not fitted.nnz:
        return np.zeros((weights.shape[0], 1), np.float32)
    dimensions = min(DIMENSIONS, fitted.shape[0] // _TERMS_PER_DIMENSION + 2, *fitted.shape)
    _, values, axes = randomized_svd(fitted, dimensions, n_iter=3, random_state=0)
    kept = values > _NEGLIGIBLE
    return np.asarray(weights @ (axes[kept].T / values[kept]), np.float32)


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
