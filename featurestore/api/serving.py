"""The facade's methods for applications and for the pages."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, Self

from featurestore.api.discovery.relatives import DiscoveryMethods
from featurestore.db.snapshots import pin, snapshot_of
from featurestore.errors import FeatureStoreError
from featurestore.features import evidence, serving
from featurestore.features.answers import Answer, Row, despite_failures
from featurestore.features.selection import Names, choose
from featurestore.relations import DEFAULT_MODEL

if TYPE_CHECKING:
    import pandas as pd

    from featurestore.classifier.model import Model

_SERVED_MODEL = """
    SELECT m.id, ARRAY(
        SELECT source_id FROM engine.lineage_sources(m.sources) WHERE source_id IS NOT NULL
    )
    FROM store.models AS m
    WHERE m.id = (
        SELECT coalesce(min(p.model_id), engine.version_id('model', %s))
        FROM engine.production AS p WHERE p.name = %s
    )
"""


class ServingMethods(DiscoveryMethods):
    """Answers as plain values, for applications. The HTTP service returns these."""

    _time_limit: float | None = None

    def with_time_limit(self, seconds: float) -> Self:
        """This store, on the same connections, with each query stopped after `seconds`."""
        if not 0.001 <= seconds <= 86_400:
            raise FeatureStoreError(f"A time limit is 0.001 to 86,400 seconds, not {seconds}.")
        limited = self._with_settings({"statement_timeout": f"{seconds:f}s"})
        limited._time_limit = seconds
        return limited

    def snapshot_in_force(self) -> str:
        """The name of the snapshot that this store reads, or else its sources' ids, as {1,4,7}."""
        [(ids,)] = self.database.fetch("SELECT engine.source_ids()")
        return snapshot_of(self.database) or pin(ids)

    def served_model(self, name: str = DEFAULT_MODEL) -> Model:
        """The name's promoted version if it has one, and otherwise as `model`."""
        return self._served(name)[0]

    def answer_pair(
        self, x: str, y: str, tags_x: str | None = None, tags_y: str | None = None
    ) -> Answer:
        """As `pair`, with the snapshot, in one query."""
        values, sources = serving.pair_values_and_sources(self.database, x, y, tags_x, tags_y)
        return Answer([{"x": x, "y": y, **values}], snapshot_of(self.database) or pin(sources))

    def answer_features(self, pairs: Sequence[Any], groups: Names = None) -> Answer:
        """As `features`. A pair that is bad, or passes the time limit, gets an `error` instead."""
        from featurestore.classifier.predictions import with_errors
        from featurestore.db.consistent_reads import consistent_read
        from featurestore.features import retrieval
        from featurestore.features.query import check_lengths

        sources: list[int] = []

        def compute(store: Self, some: Sequence[Any]) -> list[Row]:
            with consistent_read(store.database) as read:
                ids = read.connection.exec_driver_sql("SELECT engine.source_ids()").scalar_one()
                sources[:] = ids
                chosen = choose(read.connection, self.python_groups, groups).without_sparse()
                given = with_errors(some, lambda table: check_lengths(table, chosen, lambda _: ""))
                good = given.filter(given["error"].is_null())
                values = iter(retrieval.compute(read, chosen, good).to_pylist())
            rows = given.select(["x", "y", "error"]).to_pylist()
            return [row if row["error"] else _sides(row) | next(values) for row in rows]

        rows = self._each_row(pairs, compute, _failed_pair)
        return Answer(rows, snapshot_of(self.database) or pin(sources))

    def answer_predictions(self, pairs: Sequence[Any], model: str = DEFAULT_MODEL) -> Answer:
        """As `predict` with the `served_model`. A bad or slow pair gets an `error` instead."""
        served, snapshot = self._served(model)

        def compute(store: Self, some: Sequence[Any]) -> list[Row]:
            frame = store._model_by_id(served.id).predict(some, errors="report")
            return [
                _sides(row) | {"error": error} if (error := row.pop("error")) else row
                for row in _records(frame)
            ]

        return Answer(self._each_row(pairs, compute, _failed_pair), snapshot, served.full_name)

    def answer_related(
        self,
        terms: Sequence[Any],
        relation: str | None = None,
        top: int = 15,
        model: str | None = None,
    ) -> Answer:
        """As `related`. A term that is bad, or passes the time limit, gets a row with `error`."""
        version = self.served_model(model).full_name if model else None

        def compute(store: Self, some: Sequence[Any]) -> list[Row]:
            return _records(store._without_indexing.related(some, relation, top, model=version))

        def failed(term: Any, cause: str) -> Row:
            shown = term.encode(errors="replace").decode() if isinstance(term, str) else ""
            return {"term": shown, "error": cause}

        snapshot = self.snapshot_in_force()
        return Answer(self._each_row(terms, compute, failed), snapshot, version)

    def normal_form(self, phrase: str) -> str:
        """A phrase as the store keeps it. One that is empty or too long is refused."""
        return str(self.database.fetch("SELECT engine.phrase(%s)", [phrase])[0][0])

    def usage(self, phrase: str, *, sentences: int = 5, contexts: bool = True) -> evidence.Usage:
        """A phrase's count, its first senses, its typical contexts and some short sentences."""
        return evidence.usage(self.database, phrase, sentences, contexts)

    def path_examples(self, x: str, y: str) -> list[evidence.PathExamples]:
        """The commonest dependency paths from x to y, each with its shortest sentences."""
        return evidence.path_examples(self.database, x, y)

    def _served(self, name: str) -> tuple[Model, str]:
        """A model, and the snapshot of the sources that it was trained on and reads."""
        [(model_id, sources)] = self.database.fetch(_SERVED_MODEL, [name, name])
        return self._model_by_id(model_id), pin(sources)

    def _each_row(
        self,
        items: Sequence[Any],
        compute: Callable[[Self, Sequence[Any]], list[Row]],
        failed: Callable[[Any, str], Row],
    ) -> list[Row]:
        def within(some: Sequence[Any], seconds: float | None) -> list[Row]:
            return compute(self if seconds == self._time_limit else self._hurried(seconds), some)

        return despite_failures(items, within, failed, self._time_limit)

    def _with_settings(self, settings: dict[str, str]) -> Self:
        return self._on(self.database.with_settings(settings))

    @cached_property
    def _without_indexing(self) -> Self:
        """`related` indexes new text when it may write, which no time limit leaves room for."""
        if self._time_limit is None:
            return self
        return self._with_settings({"transaction_read_only": "on"})

    @cached_property
    def _hurried(self) -> Callable[[Any], Self]:
        """The store for retries is kept, so that it keeps its models in memory."""
        return lru_cache(1)(partial(type(self).with_time_limit, self))


def _records(frame: pd.DataFrame) -> list[Row]:
    """A frame's rows, with None where it has NaN."""
    names = list(frame.columns)
    return [
        {name: None if value != value else value for name, value in zip(names, row, strict=True)}
        for row in frame.to_numpy(object).tolist()
    ]


def _sides(row: Row) -> Row:
    return {"x": row["x"], "y": row["y"]}


def _failed_pair(pair: Any, cause: str) -> Row:
    from featurestore.classifier.predictions import with_errors

    [row] = with_errors([pair], lambda table: None).to_pylist()
    return _sides(row) | {"error": row["error"] or cause}
