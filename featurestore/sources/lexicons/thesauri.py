"""Loading thesauri."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

import pyarrow as pa
from sqlalchemy import text

from featurestore.db.binary_copy import copy_binary
from featurestore.db.database import Database
from featurestore.readers.files import Paths
from featurestore.readers.folders import find_files
from featurestore.readers.thesauri.files import ThesaurusFormat, read_thesaurus
from featurestore.readers.thesauri.tables import checked_relation
from featurestore.sources.loading import Load, LoadOptions, LoadResult, load_source


def load_thesaurus(
    database: Database, paths: Paths, options: LoadOptions, form: ThesaurusFormat
) -> LoadResult:
    if form.relation is not None:
        form = replace(form, relation=checked_relation(form.relation))
    settings = {name: value for name, value in asdict(form).items() if value is not None}
    write = partial(_write, form=form)
    return load_source(
        database, "thesaurus", find_files(paths), options, write, settings=settings, whole=True
    )


def _write(load: Load, form: ThesaurusFormat) -> dict[str, int]:
    thesaurus = read_thesaurus(load.files, load.reading, form)
    if left_out := [f"{kind} ({count:,})" for kind, count in thesaurus.left_out.items() if count]:
        load.notes.append(f"Left out: {', '.join(left_out)}.")
    terms, links = list(thesaurus.terms()), thesaurus.links()
    counts = load.counted("terms", len({term for _, term, _ in terms}))

    # SQL makes the keys, so that loading and look-up cannot differ.
    load.connection.exec_driver_sql(
        "CREATE TEMP TABLE new_terms (concept integer, term text, preferred boolean) ON COMMIT DROP"
    )
    copy_binary(load.connection, "pg_temp.new_terms", _table(terms, "concept", "term", "preferred"))
    load.connection.execute(
        text("""
            INSERT INTO store.thesaurus_terms (source_id, concept, term, preferred, key)
            SELECT :source, concept, term, preferred, engine.term_key(term) FROM pg_temp.new_terms
        """),
        {"source": load.source_id},
    )
    rows = _table(links, "concept", "relation", "target")
    rows = rows.append_column("source_id", pa.repeat(load.source_id, len(links)))
    copy_binary(load.connection, "store.thesaurus_links", rows)
    return counts | {"concepts": sum(first for *_, first in terms), "links": len(links) // 2}


def _table(rows: Sequence[tuple[object, ...]], *names: str) -> pa.Table:
    return pa.table({name: [row[place] for row in rows] for place, name in enumerate(names)})
