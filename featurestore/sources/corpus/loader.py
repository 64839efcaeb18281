"""Load a corpus."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from operator import call
from pathlib import Path

from featurestore.db.database import Database
from featurestore.downloads.spacy_model import DEFAULT_MODEL
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.parallel.cluster import Scheduler, executor_for
from featurestore.parallel.workers import core_count, in_order, prefetched, processes
from featurestore.readers.corpus.formats import (
    FORMATS,
    TEXT_FORMATS,
    choose_formats,
    parse_tasks,
)
from featurestore.readers.corpus.parses import Parses
from featurestore.readers.corpus.spacy_parsing import describe_model
from featurestore.readers.files import PathLike, Paths
from featurestore.readers.folders import find_files
from featurestore.sources.corpus.runs import write_corpus
from featurestore.sources.loading import Load, LoadOptions, LoadResult, load_source

# Parsing goes on while a run's postings and contexts are written. A batch takes about a megabyte.
_BATCHES_AHEAD = 32
# More would only wait for the one connection that writes, and hold memory meanwhile.
_MAX_THREADS = 4


def load_corpus(
    database: Database,
    paths: Paths,
    options: LoadOptions,
    format: str | None = None,
    model: PathLike | None = None,
    scheduler: Scheduler = None,
) -> LoadResult:
    """Load files as one corpus. They are parsed on `scheduler`, or else on this machine."""
    found = find_files(paths)
    _check_format(format)
    formats = choose_formats(found, format, options.encoding, model is not None)
    text_format = next((name for name in formats.values() if name in TEXT_FORMATS), None)
    # A worker may have another working directory.
    model_name = (
        os.path.abspath(model) if model and os.path.isdir(model) else str(model or DEFAULT_MODEL)
    )

    threads = min(core_count(), _MAX_THREADS)
    look_ahead = 2 * threads if scheduler is None and not text_format else None

    with ExitStack() as stack:
        # Arrow and NumPy let threads run side by side. spaCy does not.
        parser = stack.enter_context(executor_for(scheduler)) or stack.enter_context(
            processes() if text_format else ThreadPoolExecutor(threads)
        )
        settings = {}
        if text_format:
            [description] = in_order(parser, describe_model, [model_name])
            settings = {"model": description, "format": text_format}

        def parse(load: Load) -> Iterator[Parses]:
            tasks = (
                task
                for file in load.files
                for task in parse_tasks(file, formats[file], load.reading, model_name)
            )
            for batch in in_order(parser, call, tasks, look_ahead):
                for error in batch.first_skipped:
                    load.reading.reject(Path(error.path), error.line or 0, error.problem)
                load.reading.skipped += batch.skipped - len(batch.first_skipped)
                yield batch

        def write(load: Load) -> dict[str, int]:
            with prefetched(parse(load), _BATCHES_AHEAD) as batches:
                sentences, tokens = write_corpus(load.connection, load.source_id, batches)
            return {**load.counted("sentences", sentences), "tokens": tokens}

        return load_source(
            database,
            "corpus",
            found,
            options,
            write,
            settings=settings,
            unused_settings=lambda file: (
                () if formats[file] in TEXT_FORMATS else ("model", "format")
            ),
        )


def _check_format(format: str | None) -> None:
    if format is not None and format not in FORMATS:
        raise FeatureStoreError(f"--format is one of {', '.join(FORMATS)}; not {excerpt(format)}.")
