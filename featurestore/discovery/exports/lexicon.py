"""Export a lexicon: choose its rows, and stream them through a format's writer."""

import gzip
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from featurestore.db.database import Database
from featurestore.discovery.exports import rows, search, skos, tables
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.outputs import replacing
from featurestore.readers.files import unpacked_name
from featurestore.readers.pairs.roles import listing
from featurestore.readers.thesauri.concepts import RELATION_OF_LABEL
from featurestore.readers.thesauri.tables import checked_relation, relation_named

if TYPE_CHECKING:
    from featurestore.classifier.model import Model
    from featurestore.sources.loading import Progress

WRITERS: dict[str, Callable[[Iterable[rows.Row], TextIO], int]] = {
    "tsv": tables.write_tsv,
    "ppdb": tables.write_ppdb,
    "solr": search.write_solr,
    "postgres": search.write_postgres,
    "skos": skos.write_turtle,
}
_FORMAT_OF_SUFFIX = {
    ".tsv": "tsv",
    ".ppdb": "ppdb",
    ".sql": "postgres",
    ".ttl": "skos",
    ".rdf": "skos",
}
_RDF_XML_SUFFIXES = (".rdf", ".xml")


@dataclass(frozen=True)
class Export:
    """What to write, and where."""

    path: Path
    format: str | None
    threshold: float
    relations: Sequence[str]
    overwrite: bool

    def __post_init__(self) -> None:
        if self.kind not in WRITERS:
            found = f", not {excerpt(self.format)}" if self.format else ""
            raise FeatureStoreError(f"Give --format {listing(list(WRITERS), 'or')}{found}.")
        if not 0 <= self.threshold <= 1:
            raise FeatureStoreError(f"--threshold is from 0 to 1, not {self.threshold}.")
        if unpacked_name(self.path.name) != self.path.name and not self.gzipped:
            raise FeatureStoreError(f"Cannot write {self.path.suffix}. To compress, use .gz.")

    @property
    def gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def suffix(self) -> str:
        return Path(unpacked_name(self.path.name.lower())).suffix

    @property
    def kind(self) -> str | None:
        return self.format or _FORMAT_OF_SUFFIX.get(self.suffix)

    def write(self, found: Iterable[rows.Row], file: TextIO) -> int:
        as_xml = self.kind == "skos" and self.suffix in _RDF_XML_SUFFIXES
        return (skos.write_rdf_xml if as_xml else WRITERS[str(self.kind)])(found, file)


def export_relatives(database: Database, export: Export, allow_stale: bool) -> int:
    relations = [checked_relation(name) for name in export.relations]
    with database.begin(repeatable=True) as connection, _output(export) as file:
        chosen = rows.relatives(connection, allow_stale).above(export.threshold, relations)
        read = rows.all_rows if export.kind in ("tsv", "ppdb") else rows.distinct_statements
        return export.write(read(connection, chosen), file)


def export_rules(
    database: Database,
    model: Model,
    export: Export,
    allow_stale: bool,
    progress: Progress | None,
) -> int:
    labels = _chosen_labels(model, export)
    # The file comes first, so that a refusal to replace it does not follow hours of labelling.
    with _output(export) as file:
        _label_rules(database, model, allow_stale, progress)
        chosen = rows.labelled_rules(model.id).above(export.threshold, labels)
        with database.begin(repeatable=True) as connection:
            if export.kind == "ppdb":
                return export.write(rows.whole_rules(connection, chosen, model.labels), file)
            read = rows.all_rows if export.kind == "tsv" else rows.distinct_statements
            return export.write(read(connection, chosen), file)


def _chosen_labels(model: Model, export: Export) -> list[str]:
    """The model's labels for the relations asked. Its labels must mean something in the format."""
    if model.graded:
        raise FeatureStoreError(f"{model.full_name} gives ratings, and a lexicon needs labels.")
    known = {*RELATION_OF_LABEL, *RELATION_OF_LABEL.values()}
    labels = []
    for name in export.relations:
        meant = relation_named(name)
        own = [one for one in model.labels if RELATION_OF_LABEL.get(one, one) in (name, meant)]
        if not own:
            raise FeatureStoreError(
                f"{model.full_name} has no label {excerpt(name)}. It has: {listing(model.labels)}."
            )
        labels += own
    unknown = [label for label in labels or model.labels if label not in known]
    if unknown and export.kind != "tsv":
        raise FeatureStoreError(
            f"The format {export.kind} has no place for {model.full_name}'s label "
            f"{excerpt(unknown[0])}. Choose other labels with --relation, or give --format tsv."
        )
    return labels


def _label_rules(
    database: Database, model: Model, allow_stale: bool, progress: Progress | None
) -> None:
    """Label the loaded rules, unless the model's batch is up to date."""
    from featurestore.training.inputs import rules_to_label

    with database.begin() as connection:
        done = rows.labels_all(connection, model.id, rules_to_label().escaped)
    # A stale model's batch does not record whether its own sources or today's were read.
    if not done or model.stale_because():
        model.predict_ppdb(replace=True, allow_stale=allow_stale, progress=progress)
    else:
        model.restate_ppdb(allow_stale=allow_stale)


@contextmanager
def _output(export: Export) -> Iterator[TextIO]:
    with ExitStack() as stack:
        raw = stack.enter_context(
            replacing(export.path, "export-lexicon", overwrite=export.overwrite)
        )
        packed = stack.enter_context(gzip.GzipFile("", "wb", 4, raw, 0)) if export.gzipped else raw
        file = io.TextIOWrapper(packed, "utf-8", newline="")
        # Detaching flushes the text, and leaves the file open for `replacing` to finish.
        stack.callback(file.detach)
        yield file
