"""The tables that are derived from WordNet's files: terms, their entries, and the taxonomy."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurestore.readers.wordnet import WordNet
from featurestore.readers.wordnet_fields import Integers, lists
from featurestore.sources.wordnet.keys import Sets, entry_keys, from_lists
from featurestore.sources.wordnet.morphology import spellings
from featurestore.sources.wordnet.taxonomy import taxonomy


def derived_tables(wordnet: WordNet) -> Iterator[tuple[str, pa.Table]]:
    """Each table's name and its rows without source_id, as soon as they are ready."""
    terms, entries = _terms(spellings(wordnet))
    yield "store.wordnet_terms", terms

    sets = Sets(wordnet)
    base_forms = from_lists(entries, wordnet.index.num_rows)
    owners, rows = pc.list_parent_indices(entries).to_numpy(), entries.flatten().to_numpy()
    senses = wordnet.index["synset_ids"].combine_chunks().take(rows)
    synset_ids = _distinct_lists(
        owners[pc.list_parent_indices(senses).to_numpy()], senses.flatten().to_numpy()
    )
    yield "store.wordnet_taxonomy", taxonomy(wordnet, sets, terms, base_forms, synset_ids)

    x_keys, y_keys = entry_keys(sets, base_forms)
    starts = entries.offsets.to_numpy()[:-1]
    columns = {
        "id": np.arange(len(entries)),
        "parts_of_speech": np.bitwise_or.reduceat(1 << sets.index_scopes[rows], starts),
        "synset_ids": synset_ids,
        "x_keys": x_keys,
        "y_keys": y_keys,
    }
    yield "store.wordnet_entries", pa.table(columns)


def _terms(found: pa.Table) -> tuple[pa.Table, pa.ListArray]:
    """The terms with their entries, and each entry's base forms as rows of the index.

    Terms that have the same base forms share an entry.
    """
    terms = pc.replace_substring(found["term"].combine_chunks(), " ", "_")
    order = pc.sort_indices(terms)  # Stable, so a term's base forms keep their order.
    runs = pc.run_end_encode(terms.take(order))
    owners = np.repeat(np.arange(len(runs.values)), np.diff(runs.run_ends.to_numpy(), prepend=0))
    base_forms = _distinct_lists(owners, found["row"].take(order).to_numpy())
    # Arrow cannot find the distinct lists, but it can find their distinct texts.
    texts = pc.binary_join(base_forms.cast(pa.list_(pa.string())), " ")
    entry_ids = texts.dictionary_encode().indices.to_numpy()
    _, firsts = np.unique(entry_ids, return_index=True)
    return pa.table({"term": runs.values, "entry_id": entry_ids}), base_forms.take(firsts)


def _distinct_lists(owners: Integers, items: Integers) -> pa.ListArray:
    """Each owner's items in their given order, without repeats. Owners ascend, without gaps."""
    _, firsts = np.unique(owners << 32 | items, return_index=True)
    firsts.sort()
    return lists(np.bincount(owners[firsts]), items[firsts])
