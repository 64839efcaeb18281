"""Each WordNet entry's ancestors, wholes and defining words, for sql/groups/taxonomy.sql."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from featurestore.readers.wordnet import PARTS_OF_SPEECH, WordNet
from featurestore.sources.wordnet.keys import Entry, Relation, Sets, relation

# A word that defines more synsets than this, such as "used" or "having", says little about any.
_COMMON_IN_GLOSSES = 2000
_GLOSS_WORD = re.compile(r"[a-z]{3,}")
_BYTE = 255


def taxonomy(
    wordnet: WordNet, sets: Sets, entries: Sequence[Entry], synset_ids: pa.ListArray
) -> pa.Table:
    """The rows of store.wordnet_taxonomy. `synset_ids` are the entries', in their stored order."""
    ids, starts = synset_ids.values.to_numpy(), synset_ids.offsets.to_numpy()
    owners = np.repeat(np.arange(len(entries)), np.diff(starts))
    scopes = np.array([list(PARTS_OF_SPEECH).index(synset.pos) for synset in wordnet.synsets])
    runs = owners * 4 + scopes[ids]
    counts = np.bincount(runs, minlength=4 * len(entries))
    senses = np.arange(len(ids)) - (np.cumsum(counts) - counts)[runs]
    synsets = sparse.csr_array(
        (np.ones(len(ids), bool), ids, starts), (len(entries), sets.synset_count)
    )
    ancestor_ids, places = _ancestors(_distances(sets), owners, ids, senses, len(entries))
    return pa.table(
        {
            "entry_id": np.arange(len(entries)),
            "senses": pa.ListArray.from_arrays(np.arange(0, len(counts) + 1, 4), counts),
            "ancestor_ids": ancestor_ids,
            "ancestor_places": places,
            "whole_ids": _lists(synsets @ sets.closures["holonym"]),
            "form_ids": _lists(sets.named([tuple(chain(*entry)) for entry in entries])),
            "gloss_ids": _lists(synsets @ _gloss_words(wordnet, sets)),
        }
    )


def _distances(sets: Sets) -> Any:
    """For each synset, 1 more than the fewest steps to itself and to each of its hypernyms."""
    step = sets.step("hypernym")
    reached = new = sparse.eye_array(sets.synset_count, dtype=bool, format="csr")
    distances, level = new.astype(np.int32), 1
    while new.nnz:
        new, level = (new @ step) > reached, level + 1
        reached, distances = reached + new, distances + new.astype(np.int32) * min(level, _BYTE)
    return distances


def _ancestors(
    distances: Any, owners: NDArray[Any], ids: NDArray[Any], senses: NDArray[Any], size: int
) -> tuple[pa.Array, pa.Array]:
    depths = distances.max(axis=1).toarray().ravel()
    found = distances[ids].tocoo()
    keys = owners[found.row].astype(np.int64) << 32 | found.col
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    steps = np.minimum.reduceat(found.data[order], firsts) - 1
    sense = np.minimum.reduceat(senses[found.row][order], firsts)
    ancestors = keys[firsts].astype(np.int32)
    offsets = np.searchsorted(keys[firsts], np.arange(size + 1) << 32)
    places = sense << 16 | depths[ancestors] << 8 | steps
    return pa.ListArray.from_arrays(offsets, ancestors), pa.ListArray.from_arrays(offsets, places)


def _gloss_words(wordnet: WordNet, sets: Sets) -> Relation:
    """From each synset to the base forms of its definition's content words."""
    spellings: dict[str, int] = {}
    links = [
        (number, spellings.setdefault(word, len(spellings)))
        for number, synset in enumerate(wordnet.synsets)
        for word in _GLOSS_WORD.findall(synset.definition.lower())
    ]
    used = relation(links, (sets.synset_count, len(spellings)))
    is_rare = np.bincount(used.indices, minlength=len(spellings)) <= _COMMON_IN_GLOSSES
    forms = [
        [form for of_pos in wordnet.base_forms.values() for form in of_pos.get(word, ()) if rare]
        for word, rare in zip(spellings, is_rare, strict=True)
    ]
    return used @ sets.named(forms)


def _lists(matrix: Relation) -> pa.Array:
    matrix.sort_indices()
    return pa.ListArray.from_arrays(matrix.indptr, matrix.indices)
