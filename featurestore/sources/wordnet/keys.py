"""Each WordNet entry's two arrays of keys, whose intersection gives all of a pair's relations.

Every relation asks whether a set that belongs to x meets a set that belongs to y. A member of
such a set becomes the key `member * 128 + scope * 16 + relation`, where the scope is a part of
speech or `any`. sql/core/wordnet.sql finds the keys that two entries share.
"""

from itertools import permutations
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from featurestore.models.data.wordnet import WORDNET_RELATIONS
from featurestore.readers.wordnet import PARTS_OF_SPEECH, WordNet

# A boolean matrix. Its product with another follows both relations in turn.
type Relation = Any

_CLOSED_POINTERS = (
    "also_see", "attribute", "cause", "entailment", "holonym", "meronym", "similar_to",
)  # fmt: skip
_ANY = len(PARTS_OF_SPEECH)


def entry_keys(sets: Sets, base_forms: Relation) -> tuple[pa.Array, pa.Array]:
    """Each entry's x keys and y keys, ascending. `base_forms` leads to rows of the index."""
    by_pos = [sets.of(_only(base_forms, sets.index_scopes == scope)) for scope in range(_ANY)]
    x_keys, y_keys = [], []
    for name in by_pos[0]:
        xs, ys = zip(*(sides[name] for sides in by_pos), strict=True)
        in_x, in_y = [_members(x) for x in xs], [_members(y) for y in ys]
        # A key is kept only if some entry has it on the other side. Under `any`, it is needed
        # only where it can join two parts of speech.
        scopes = [(x, y, a & b) for x, y, a, b in zip(xs, ys, in_x, in_y, strict=True)]
        crossing = np.any([in_x[a] & in_y[b] for a, b in permutations(range(_ANY), 2)], axis=0)
        scopes.append((sum(xs[1:], xs[0]), sum(ys[1:], ys[0]), crossing))
        for scope, (x, y, useful) in enumerate(scopes):
            code = scope * 16 + WORDNET_RELATIONS.index(name)
            x_keys.append(_keys(x, useful, code))
            y_keys.append(_keys(y, useful, code))
    return _by_entry(x_keys, base_forms.shape[0]), _by_entry(y_keys, base_forms.shape[0])


class Sets:
    """The sets that the relations compare, for all entries at once."""

    def __init__(self, wordnet: WordNet) -> None:
        self.pointers = wordnet.pointers
        self.synset_count = wordnet.synsets.num_rows
        self.index_scopes = scopes_of(wordnet.index)
        lemmas = wordnet.synsets["lemmas"].combine_chunks()
        words = lemmas.flatten()
        names = pa.concat_arrays([words, *wordnet.index["lemma"].chunks]).dictionary_encode()
        self.names, name_ids = names.dictionary, names.indices.to_numpy()
        # From a synset to its words; from a row of the index to its word, and to its synsets.
        self.lemmas = relation(
            pc.list_parent_indices(lemmas),
            name_ids[: len(words)],
            (self.synset_count, len(self.names)),
        )
        rows = np.arange(wordnet.index.num_rows)
        self.index_names = relation(rows, name_ids[len(words) :], (len(rows), len(self.names)))
        self.senses = from_lists(wordnet.index["synset_ids"].combine_chunks(), self.synset_count)
        reach = {pointer: self._closure(pointer) for pointer in ("hypernym", *_CLOSED_POINTERS)}
        self.closures = {pointer: _without_diagonal(matrix) for pointer, matrix in reach.items()}
        # Two terms share an ancestor only if they share a top one: a root, or part of a cycle.
        is_top = (np.diff(reach["hypernym"].indptr) == 0) | reach["hypernym"].diagonal()
        self.tops = _only(self.closures["hypernym"], is_top)
        self.links = {name: self._to_words(name) for name in ("antonym", "pertainym", "derivation")}

    def of(self, base_forms: Relation) -> dict[str, tuple[Relation, Relation]]:
        """For each relation, the set that an entry has as x and the one that it has as y."""
        bases, synsets = base_forms @ self.index_names, base_forms @ self.senses
        up, tops = synsets @ self.closures["hypernym"], synsets @ self.tops
        forms, derived = synsets @ self.lemmas, synsets @ self.links["derivation"]
        return {
            "equivalent": (synsets, synsets),
            "forward": (up, synsets),
            "reverse": (synsets, up),
            "alternative": (tops, tops),
            "opposite": (synsets @ self.links["antonym"], bases),
            "pertainym": (synsets @ self.links["pertainym"], forms),
            "derivation": (derived, forms + derived),
        } | {pointer: (synsets @ self.closures[pointer], synsets) for pointer in _CLOSED_POINTERS}

    def step(self, pointer: str) -> Relation:
        links = self.pointers.filter(pc.equal(self.pointers["pointer"], pointer))
        shape = self.synset_count, self.synset_count
        return relation(links["synset_id"], links["target_id"], shape)

    def _to_words(self, pointer: str) -> Relation:
        links = self.pointers.filter(pc.equal(self.pointers["pointer"], pointer))
        words = pc.index_in(links["target_lemma"], self.names)
        return relation(links["synset_id"], words, (self.synset_count, len(self.names)))

    def _closure(self, pointer: str) -> Relation:
        reached = new = step = self.step(pointer)
        while new.nnz:
            new = (new @ step) > reached
            reached = reached + new
        return reached


def relation(rows: Any, columns: Any, shape: tuple[int, int]) -> Relation:
    links = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return sparse.csr_array((np.ones(len(rows), dtype=bool), links), shape)


def from_lists(lists: pa.ListArray, width: int) -> Relation:
    return relation(pc.list_parent_indices(lists), lists.flatten(), (len(lists), width))


def scopes_of(table: pa.Table) -> NDArray[np.int64]:
    """Each row's part of speech as a number from 0 to 3."""
    return np.asarray(pc.index_in(table["pos"], pa.array(list(PARTS_OF_SPEECH))), np.int64)


def _only(matrix: Relation, columns: NDArray[np.bool_]) -> Relation:
    kept = matrix.copy()
    kept.data &= columns[kept.indices]
    kept.eliminate_zeros()
    return kept


def _without_diagonal(matrix: Relation) -> Relation:
    return matrix > sparse.eye_array(matrix.shape[0], dtype=bool, format="csr")


def _members(matrix: Relation) -> NDArray[np.bool_]:
    return np.bincount(matrix.indices, minlength=matrix.shape[1]).astype(bool)


def _keys(matrix: Relation, useful: NDArray[np.bool_], code: int) -> NDArray[np.int64]:
    """The useful keys, each with its entry in the upper 32 bits."""
    links = matrix.tocoo()
    kept = useful[links.col]
    keys: NDArray[np.int64] = links.row[kept].astype(np.int64) << 32 | links.col[kept] * 128 + code
    return keys


def _by_entry(parts: list[NDArray[np.int64]], entry_count: int) -> pa.Array:
    keys = np.sort(np.concatenate(parts))
    offsets = np.searchsorted(keys, np.arange(entry_count + 1) << 32)
    return pa.ListArray.from_arrays(offsets, keys.astype(np.int32))
