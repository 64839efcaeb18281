"""Each WordNet entry's ancestors, wholes and defining words, for sql/groups/taxonomy.sql."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from featurestore.readers.wordnet import WordNet
from featurestore.sources.wordnet.keys import Relation, Sets, from_lists, relation, scopes_of

# A word that defines more synsets than this, such as "used" or "having", says little about any.
_COMMON_IN_GLOSSES = 2000
_SHORTEST_GLOSS_WORD = 3
_BYTE = 255


def taxonomy(
    wordnet: WordNet, sets: Sets, terms: pa.Table, base_forms: Relation, synset_ids: pa.ListArray
) -> pa.Table:
    """The rows of store.wordnet_taxonomy. `synset_ids` are the entries', in their stored order."""
    ids, starts = synset_ids.values.to_numpy(), synset_ids.offsets.to_numpy()
    owners = np.repeat(np.arange(len(synset_ids)), np.diff(starts))
    runs = owners * 4 + scopes_of(wordnet.synsets)[ids]
    counts = np.bincount(runs, minlength=4 * len(synset_ids))
    senses = np.arange(len(ids)) - (np.cumsum(counts) - counts)[runs]
    synsets, forms = from_lists(synset_ids, sets.synset_count), base_forms @ sets.index_names
    ancestor_ids, places = _ancestors(_distances(sets), owners, ids, senses, len(synset_ids))
    return pa.table(
        {
            "entry_id": np.arange(len(synset_ids)),
            "senses": pa.ListArray.from_arrays(np.arange(0, len(counts) + 1, 4), counts),
            "ancestor_ids": ancestor_ids,
            "ancestor_places": places,
            "whole_ids": _lists(synsets @ sets.closures["holonym"]),
            "form_ids": _lists(forms),
            "gloss_ids": _lists(
                synsets @ (_gloss_entries(wordnet, terms, len(synset_ids)) @ forms)
            ),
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


def _gloss_entries(wordnet: WordNet, terms: pa.Table, entry_count: int) -> Relation:
    """From each synset to the entries of its definition's content words."""
    definitions = pc.utf8_lower(wordnet.synsets["definition"].combine_chunks())
    # Splitting at spaces first leaves few distinct pieces for the slower regular expression.
    pieces = pc.ascii_split_whitespace(definitions)
    distinct = pieces.flatten().dictionary_encode()
    runs = pc.split_pattern_regex(distinct.dictionary, "[^a-z]+")
    words = runs.flatten().dictionary_encode()
    spellings = words.dictionary
    used = relation(
        pc.list_parent_indices(pieces), distinct.indices, (len(pieces), len(runs))
    ) @ relation(pc.list_parent_indices(runs), words.indices, (len(runs), len(spellings)))
    is_content = np.bincount(used.indices, minlength=len(spellings)) <= _COMMON_IN_GLOSSES
    is_content &= pc.utf8_length(spellings).to_numpy() >= _SHORTEST_GLOSS_WORD
    word_ids = np.asarray(pc.index_in(terms["term"], spellings).fill_null(-1))
    kept = (word_ids >= 0) & is_content[word_ids]
    entry_ids = terms["entry_id"].to_numpy()[kept]
    return used @ relation(word_ids[kept], entry_ids, (len(spellings), entry_count))


def _lists(matrix: Relation) -> pa.Array:
    matrix.sort_indices()
    return pa.ListArray.from_arrays(matrix.indptr, matrix.indices)
