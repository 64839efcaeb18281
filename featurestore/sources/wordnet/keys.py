"""Each WordNet entry's two arrays of keys, whose intersection gives all of a pair's relations.

Every relation asks whether a set that belongs to x meets a set that belongs to y. A member of
such a set becomes the key `member * 128 + scope * 16 + relation`, where the scope is a part of
speech or `any`. sql/groups/wordnet.sql turns the shared keys into columns.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, permutations
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from featurestore.db.schema.catalog import wordnet_relations
from featurestore.readers.wordnet import PARTS_OF_SPEECH, WordNet

# A boolean matrix. Its product with another follows both relations in turn.
Relation: TypeAlias = Any
# For each part of speech, the base forms.
Entry: TypeAlias = tuple[tuple[str, ...], ...]

_CLOSED_POINTERS = (
    "also_see", "attribute", "cause", "entailment", "holonym", "meronym", "similar_to",
)  # fmt: skip
_ANY = len(PARTS_OF_SPEECH)


def entry_keys(
    wordnet: WordNet, sets: "Sets", entries: Sequence[Entry]
) -> tuple[pa.Array, pa.Array]:
    """The x keys and the y keys of each entry, ascending."""
    by_pos = [
        sets.of([entry[scope] for entry in entries], wordnet.senses[pos])
        for scope, pos in enumerate(PARTS_OF_SPEECH)
    ]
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
            code = scope * 16 + wordnet_relations().index(name)
            x_keys.append(_keys(x, useful, code))
            y_keys.append(_keys(y, useful, code))
    return _by_entry(x_keys, len(entries)), _by_entry(y_keys, len(entries))


class Sets:
    """The sets that the relations compare, for all entries at once."""

    def __init__(self, wordnet: WordNet) -> None:
        self.pointers = wordnet.pointers
        self.synset_count = len(wordnet.synsets)
        lemmas = [synset.lemmas for synset in wordnet.synsets]
        names = dict.fromkeys(chain(*lemmas, *wordnet.senses.values()))
        self.names = {name: number for number, name in enumerate(names)}
        self.lemmas = self.named(lemmas)
        reach = {pointer: self._closure(pointer) for pointer in ("hypernym", *_CLOSED_POINTERS)}
        self.closures = {pointer: _without_diagonal(matrix) for pointer, matrix in reach.items()}
        # Two terms share an ancestor only if they share a top one: a root, or part of a cycle.
        is_top = (np.diff(reach["hypernym"].indptr) == 0) | reach["hypernym"].diagonal()
        self.tops = self.closures["hypernym"].multiply(is_top).tocsr()
        self.tops.eliminate_zeros()
        self.links = {
            pointer: relation(
                [
                    (step.synset_id, self.names[step.target_lemma])
                    for step in self.pointers
                    if step.pointer == pointer and step.target_lemma
                ],
                (self.synset_count, len(self.names)),
            )
            for pointer in ("antonym", "pertainym", "derivation")
        }

    def of(
        self, base_forms: Sequence[Sequence[str]], senses: dict[str, list[int]]
    ) -> dict[str, tuple[Relation, Relation]]:
        """For each relation, the set that an entry offers as x and the one it offers as y."""
        bases = self.named(base_forms)
        synsets = bases @ relation(
            [(self.names[form], synset) for form, ids in senses.items() for synset in ids],
            (len(self.names), self.synset_count),
        )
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

    def named(self, rows: Sequence[Iterable[str]]) -> Relation:
        links = [(row, self.names[name]) for row, names in enumerate(rows) for name in names]
        return relation(links, (len(rows), len(self.names)))

    def step(self, pointer: str) -> Relation:
        links = [step[:2] for step in self.pointers if step.pointer == pointer]
        return relation(links, (self.synset_count, self.synset_count))

    def _closure(self, pointer: str) -> Relation:
        reached = new = step = self.step(pointer)
        while new.nnz:
            new = (new @ step) > reached
            reached = reached + new
        return reached


def relation(links: Sequence[tuple[int, int]], shape: tuple[int, int]) -> Relation:
    rows, columns = np.array(links, dtype=np.int32).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(rows), dtype=bool), (rows, columns)), shape)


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
