"""Load WordNet."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import select

from featurestore.db.binary_copy import copy_binary
from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError, InputError
from featurestore.models import Source
from featurestore.readers.files import PathLike
from featurestore.readers.wordnet import (
    PARTS_OF_SPEECH,
    PointerRecord,
    SynsetRecord,
    WordNet,
    read_wordnet,
    staged_files,
)
from featurestore.sources.loading import Load, LoadOptions, LoadResult, load_source
from featurestore.sources.wordnet.keys import Entry, Sets, entry_keys
from featurestore.sources.wordnet.taxonomy import taxonomy

_TABLES = ("synsets", "wordnet_pointers", "wordnet_entries", "wordnet_taxonomy", "wordnet_terms")


def load_wordnet(database: Database, folder: PathLike | None, options: LoadOptions) -> LoadResult:
    """Load the WordNet in a folder or zip file or, without one, NLTK's WordNet 3.0."""
    if folder is None:
        from featurestore.downloads.nltk_data import corpus_folder

        folder = corpus_folder("wordnet")
        options = replace(options, licence=options.licence or "WordNet 3.0 licence (Princeton)")
    origin = Path(folder)

    with staged_files(origin, options.encoding) as files:

        def write(load: Load) -> dict[str, int]:
            _refuse_a_second(load)
            with _collector_paused():
                wordnet = read_wordnet(files[0].parent, origin, load.reading)
                if not wordnet.synsets:
                    raise InputError(origin, None, "expected synsets, found none")
                tables = _tables(wordnet)
            for name, rows in zip(_TABLES, tables, strict=True):
                source_ids = pa.repeat(load.source_id, rows.num_rows)
                rows = rows.append_column("source_id", source_ids)
                copy_binary(load.connection, f"store.{name}", rows)
            return {"synsets": len(wordnet.synsets), "pointers": len(wordnet.pointers)}

        # The copies are UTF-8, whatever the originals were.
        options = replace(options, name=options.name or "wordnet", encoding="utf-8")
        tables = [f"store.{name}" for name in _TABLES]
        return load_source(database, "wordnet", files, options, write, tables=tables)


def _refuse_a_second(load: Load) -> None:
    others = select(Source.name).where(Source.kind == "wordnet", Source.id != load.source_id)
    if other := load.connection.scalar(others):
        raise FeatureStoreError(
            f"A store holds one WordNet, and {other!r} is loaded. To replace it, first run: "
            f"featurestore unload {other}"
        )


@contextmanager
def _collector_paused() -> Iterator[None]:
    """NLTK makes millions of long-lived objects, which the collector would walk again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _tables(wordnet: WordNet) -> list[pa.Table]:
    by_pos = [wordnet.base_forms[pos] for pos in PARTS_OF_SPEECH]
    terms = sorted(set().union(*by_pos))
    entry_ids: dict[Entry, int] = {}
    term_entries = [
        entry_ids.setdefault(tuple([forms.get(term, ()) for forms in by_pos]), len(entry_ids))
        for term in terms
    ]
    sets = Sets(wordnet)
    entries = _entries(wordnet, sets, list(entry_ids))
    return [
        _numbered(wordnet.synsets, SynsetRecord._fields),
        _numbered(wordnet.pointers, PointerRecord._fields),
        entries,
        taxonomy(wordnet, sets, list(entry_ids), entries["synset_ids"].combine_chunks()),
        pa.table({"term": terms, "entry_id": term_entries}),
    ]


def _numbered(records: Sequence[tuple[Any, ...]], fields: Sequence[str]) -> pa.Table:
    """Records as a table with ids, and with spaces again in their words."""
    columns = {"id": pa.array(range(len(records)))}
    for index, name in enumerate(fields):
        column = pa.array([record[index] for record in records])
        if name == "lemmas":
            spaced = pc.replace_substring(column.values, "_", " ")
            column = pa.ListArray.from_arrays(column.offsets, spaced)
        elif name.endswith("lemma"):
            column = pc.replace_substring(column.cast(pa.string()), "_", " ")
        columns[name] = column
    return pa.table(columns)


def _entries(wordnet: WordNet, sets: Sets, entries: list[Entry]) -> pa.Table:
    senses = [wordnet.senses[pos] for pos in PARTS_OF_SPEECH]
    synset_ids = [
        [
            synset
            for synsets_of, forms in zip(senses, entry, strict=True)
            for form in forms
            for synset in synsets_of[form]
        ]
        for entry in entries
    ]
    x_keys, y_keys = entry_keys(wordnet, sets, entries)
    return pa.table(
        {
            "id": range(len(entries)),
            "parts_of_speech": [
                sum(1 << scope for scope, forms in enumerate(entry) if forms) for entry in entries
            ],
            "synset_ids": [list(dict.fromkeys(ids)) for ids in synset_ids],
            "x_keys": x_keys,
            "y_keys": y_keys,
        }
    )
