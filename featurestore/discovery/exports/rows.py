"""The rows that an export writes: a corpus's relatives, or a model's labelled paraphrase rules."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from sqlalchemy import Connection, text

from featurestore.errors import FeatureStoreError
from featurestore.readers.thesauri.concepts import RELATION_OF_LABEL

_ROWS_AT_ONCE = 5000
_RELATIVES = "features.relatives_found"
_LACKS_RUN = "SELECT engine.has_source('corpus') AND NOT EXISTS (TABLE features.relatives_run)"
_BATCH = "store.predictions AS p WHERE p.model_id = :model AND p.batch = 'ppdb'"
_RULE = """
    LEFT JOIN LATERAL (
        SELECT r.* FROM store.ppdb_rules AS r
        WHERE r.x = chosen.x AND r.y = chosen.y
            AND array_position((SELECT engine.source_ids()), r.source_id) IS NOT NULL
        ORDER BY r.lhs = chosen.tags_x DESC, r.derived, r.fingerprint LIMIT 1
    ) AS rule ON TRUE
"""
# Each statement once: a symmetric one in the order of its terms, and narrower as broader.
_STATEMENTS = """
    SELECT
        CASE WHEN swap THEN y ELSE x END AS x,
        CASE WHEN swap THEN x ELSE y END AS y,
        CASE WHEN relation = 'narrower' THEN 'broader' ELSE relation END AS relation,
        max(score) AS score
    FROM ({}) AS chosen
    CROSS JOIN LATERAL (
        SELECT relation = 'narrower'
            OR (relation <> 'broader' AND y < x COLLATE "C") AS swap
    ) AS side
    WHERE x <> y
    GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
"""


class Row(NamedTuple):
    """What y is to x: a thesaurus's relation, or a model's label."""

    x: str
    y: str
    relation: str
    score: float
    # For a paraphrase rule in PPDB's format: its row of store.ppdb_rules, and under
    # "probabilities" the model's, by label.
    rule: Mapping[str, Any] | None = None

    @property
    def thesaurus_relation(self) -> str:
        return RELATION_OF_LABEL.get(self.relation, self.relation)


class Selection(NamedTuple):
    """A query of x, y, relation and score, with its parameters."""

    query: str
    order: str
    parameters: dict[str, Any]

    def above(self, threshold: float, relations: Sequence[str]) -> Selection:
        """The rows that score at least `threshold` and, if any are given, have `relations`."""
        query = f"SELECT * FROM ({self.query}) AS all_rows WHERE score >= :threshold"
        if relations:
            query += " AND relation = ANY(:relations)"
        chosen = {"threshold": threshold, "relations": list(relations)}
        return Selection(query, self.order, self.parameters | chosen)


def relatives(connection: Connection, allow_stale: bool) -> Selection:
    """The relatives that were found for the corpora's terms."""
    if not allow_stale and connection.scalar(text("SELECT stale FROM features.relatives_run")):
        raise FeatureStoreError(
            "The sources have changed since the relatives were found. To find them again, run: "
            "featurestore related --all. To export them as they are, give --allow-stale."
        )
    # Reviewers' decisions alone would pass for the whole lexicon of the corpora.
    lacks_run = not allow_stale and connection.scalar(text(_LACKS_RUN))
    if lacks_run or not connection.scalar(text(f"SELECT EXISTS (SELECT 1 FROM {_RELATIVES})")):
        raise FeatureStoreError(
            "The store holds no relatives of the corpora's terms. To find them, run: "
            "featurestore related --all. To export the paraphrase rules, give --rules."
        )
    query = f"SELECT term AS x, related AS y, relation, score FROM {_RELATIVES}"
    return Selection(query, "x, relation, score DESC, y", {})


def labelled_rules(model_id: int) -> Selection:
    query = (
        "SELECT p.x, p.y, p.predicted AS relation, p.probability AS score, p.row_id, p.tags_x, "
        f"p.probabilities FROM {_BATCH}"
    )
    return Selection(query, "row_id", {"model": model_id})


def labels_all(connection: Connection, model_id: int, rules: str) -> bool:
    """Whether a model's batch holds exactly the pairs of the query `rules`."""
    query = f"""
        SELECT count(*) > 0 AND bool_and(own.x IS NOT NULL AND loaded.x IS NOT NULL)
        FROM (SELECT p.x, p.y FROM {_BATCH}) AS own FULL JOIN ({rules}) AS loaded USING (x, y)
    """
    return bool(connection.scalar(text(query), {"model": model_id}))


def all_rows(connection: Connection, chosen: Selection) -> Iterator[Row]:
    query = f"SELECT x, y, relation, score FROM ({chosen.query}) AS chosen ORDER BY {chosen.order}"
    return (Row(*row) for row in _stream(connection, query, chosen))


def distinct_statements(connection: Connection, chosen: Selection) -> Iterator[Row]:
    """The rows without those that only repeat another one backwards."""
    named = " ".join(f"WHEN '{label}' THEN '{name}'" for label, name in RELATION_OF_LABEL.items())
    renamed = (
        f"SELECT x, y, CASE relation {named} ELSE relation END AS relation, score "
        f"FROM ({chosen.query}) AS given"
    )
    return (Row(*row) for row in _stream(connection, _STATEMENTS.format(renamed), chosen))


def whole_rules(connection: Connection, chosen: Selection, labels: Sequence[str]) -> Iterator[Row]:
    """Labelled rules, each with its PPDB features and the probabilities of all `labels`."""
    query = (
        "SELECT chosen.x, chosen.y, chosen.relation, chosen.score, chosen.probabilities, rule.* "
        f"FROM ({chosen.query}) AS chosen {_RULE} ORDER BY {chosen.order}"
    )
    for row in _stream(connection, query, chosen):
        rule = dict(zip(row._fields[5:], row[5:], strict=True))
        rule["probabilities"] = dict(zip(labels, row[4], strict=True))
        yield Row(row[0], row[1], row[2], row[3], rule)


def _stream(connection: Connection, query: str, chosen: Selection) -> Iterator[Any]:
    """Rows through a cursor on the server, so that memory does not grow with their number."""
    options = {"yield_per": _ROWS_AT_ONCE}
    with closing(
        connection.execute(text(query), chosen.parameters, execution_options=options)
    ) as rows:
        yield from rows
