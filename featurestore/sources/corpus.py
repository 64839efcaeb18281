"""Load parsed corpora."""

from concurrent.futures import ThreadPoolExecutor
from operator import call

import numpy as np

from featurestore.db.database import Database
from featurestore.readers.conll import conll_tasks
from featurestore.readers.files import Paths, find_files
from featurestore.sources.corpus_contexts import add_to_vectors
from featurestore.sources.corpus_runs import write_run
from featurestore.sources.loading import Load, LoadOptions, LoadResult, load_source
from featurestore.workers import core_count, in_order

TABLES = tuple(
    f"store.{name}"
    for name in ["words", "edge_labels", "analyses", "sentences", "postings", "contexts", "context_vectors"]
)


def load_corpus(database: Database, paths: Paths, options: LoadOptions) -> LoadResult:
    def write(load: Load) -> dict[str, int]:
        tasks = (task for file in load.files for task in conll_tasks(file, load.reading))
        counts = {"sentences": 0, "tokens": 0}
        words = np.zeros(0, np.int32)
        with ThreadPoolExecutor(core_count()) as executor:
            run = list(in_order(executor, call, tasks))
        for batch in run:
            for error in batch.first_skipped:
                raise error
            counts["sentences"] += len(batch.lengths)
            counts["tokens"] += len(batch.heads)
        words = write_run(load.connection, load.source_id, run)
        add_to_vectors(load.connection, load.source_id, words)
        return counts

    return load_source(database, "corpus", find_files(paths), options, write, tables=TABLES)
