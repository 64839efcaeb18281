"""Load WordNet."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

import pyarrow as pa

from featurestore.db.binary_copy import copy_binary
from featurestore.db.database import Database
from featurestore.parallel.workers import threads
from featurestore.readers.files import PathLike, content_checksum
from featurestore.readers.wordnet import WordNet, read_wordnet, staged_files
from featurestore.sources.loading import Load, LoadOptions, LoadResult, load_source
from featurestore.sources.wordnet.entries import derived_tables


def load_wordnet(database: Database, folder: PathLike | None, options: LoadOptions) -> LoadResult:
    """Load the WordNet in a folder or zip file or, without one, NLTK's WordNet 3.0."""
    if folder is None:
        options = replace(options, licence=options.licence or "WordNet 3.0 licence (Princeton)")
    origin = _origin(folder)

    with staged_files(origin, options.encoding) as files:

        def write(load: Load) -> dict[str, int]:
            wordnet = read_wordnet(files[0].parent, origin, load.reading)
            load.reading.read_as[origin] = "WordNet database files"
            if not any(wordnet.exceptions.values()):
                load.notes.append(
                    f"{origin} has no exception lists, such as noun.exc, so irregular forms "
                    "such as mice will not be found."
                )
            _write(load, wordnet)
            return {"synsets": len(wordnet.synsets), "pointers": len(wordnet.pointers)}

        # The copies are UTF-8, whatever the originals were.
        options = replace(options, encoding="utf-8")
        # Several empty files would be reported as copies of each other.
        repeats = [file for file in files if not file.stat().st_size][1:]
        distinct = [file for file in files if file not in repeats]
        return load_source(database, "wordnet", distinct, options, write, default_name="wordnet")


def wordnet_checksums(folder: PathLike | None) -> set[str]:
    """The checksums by which the store would know this WordNet's files."""
    with staged_files(_origin(folder), "utf-8") as files:
        return set(map(content_checksum, files))


def _origin(folder: PathLike | None) -> Path:
    from featurestore.downloads.nltk_data import corpus_folder

    return corpus_folder("wordnet") if folder is None else Path(folder)


def _write(load: Load, wordnet: WordNet) -> None:
    """Copy each table on a second thread, so that the server works while the next is computed."""

    def copy(table: str, rows: pa.Table) -> None:
        source_ids = pa.repeat(load.source_id, rows.num_rows)
        copy_binary(load.connection, table, rows.append_column("source_id", source_ids))

    read = [("store.synsets", wordnet.synsets), ("store.wordnet_pointers", wordnet.pointers)]
    with threads(1) as thread:
        copies = [thread.submit(copy, *table) for table in chain(read, derived_tables(wordnet))]
        for done in copies:
            done.result()
