"""The facade's methods for training sets."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from featurestore.api.features import FeatureMethods
from featurestore.db.snapshots import require_current
from featurestore.errors import FeatureStoreError
from featurestore.features.selection import MIN_CONTEXT_COUNT, MIN_PATH_PAIRS, Names

if TYPE_CHECKING:
    from featurestore.parallel.cluster import Scheduler
    from featurestore.training.training_set import TrainingSet
    from featurestore.training.versions import Listing


class TrainingMethods(FeatureMethods):
    """Training sets."""

    def materialize(
        self,
        name: str,
        pairs: Any = None,
        *,
        val: Any = None,
        test: Any = None,
        table: str | None = None,
        query: str | None = None,
        ppdb_where: str | None = None,
        file_columns: Sequence[str] | str | None = None,
        encoding: str = "utf-8",
        tagged: bool | None = None,
        header: bool | None = None,
        sheet: str | None = None,
        split: str | None = None,
        fractions: Sequence[float] = (0.7, 0.05, 0.25),
        seed: int = 0,
        groups: Names = None,
        columns: Names = None,
        min_context_count: int = MIN_CONTEXT_COUNT,
        min_path_pairs: int = MIN_PATH_PAIRS,
        progress: Callable[[int, int], None] | None = None,
        scheduler: Scheduler = None,
        replicas: str | Sequence[str] = (),
        resume: bool | None = None,
    ) -> TrainingSet:
        """Compute and store the next version of the training set `name`.

        `pairs`, `val` and `test` are each a file, a DataFrame, an array, a list of tuples or an
        SQLAlchemy query. Instead of `pairs`, name a `table`, give an SQL `query`, or give
        `ppdb_where`, an SQL condition on store.ppdb_rules. `split` (random, stratified or
        lexical) assigns the splits from `fractions` and `seed`.

        `file_columns` (the command line's --columns), `encoding`, `tagged`, `header` and `sheet`
        say how to read files. `groups` and `columns` (the command line's --features) choose
        features, as in `features`.

        `scheduler` is a Dask scheduler's address or a Dask client, or `processes` to run Python
        groups in a process for each core. `replicas` are the URLs of streaming replicas to compute
        on. A long run without groups of your own carries on after an interruption; `resume` makes
        any run do so, or none.
        """
        from featurestore.training import inputs
        from featurestore.training.materialize import Recipe, Running, materialize
        from featurestore.training.relations import check_set_name
        from featurestore.training.training_set import TrainingSet

        check_set_name(name)
        if sum(source is not None for source in (pairs, table, query, ppdb_where)) != 1:
            raise FeatureStoreError(
                "Give the pairs in exactly one way: a file or object, a table, a query, or a "
                "condition on PPDB's rules."
            )
        if table is not None:
            pairs = inputs.table_query(self.database, table)
        elif query is not None:
            pairs = inputs.Query(query)
        elif ppdb_where is not None:
            pairs = inputs.rules_query(ppdb_where)
        by_split = {"train": pairs, "val": val, "test": test}
        given = inputs.gather(
            self.database,
            {key: source for key, source in by_split.items() if source is not None},
            inputs.FileFormat(file_columns, encoding, tagged, header, sheet, wants_labels=True),
        )
        if split is not None:
            given = inputs.with_splits(given, split, fractions, seed)
        recipe = Recipe(groups, columns, min_context_count, min_path_pairs)
        running = Running(scheduler, replicas, resume)
        set_id = materialize(
            self.database, self.python_groups, name, given, recipe, progress, running
        )
        return TrainingSet(self.database, self.python_groups, set_id)

    def training_set(self, name: str, version: int | None = None) -> TrainingSet:
        """A set's latest version, or the one that `version` or a name like bless_v2 gives."""
        from featurestore.training import versions
        from featurestore.training.training_set import TrainingSet

        with self.database.begin() as connection:
            set_id = versions.find(connection, name, version)
        return TrainingSet(self.database, self.python_groups, set_id)

    def training_sets(self) -> list[Listing]:
        """Every version of every set, with the reasons why it is stale."""
        from featurestore.training import versions

        with self.database.begin() as connection:
            return versions.list_versions(connection, self.python_groups)

    def drop_training_set(
        self, name: str, version: int | None = None, *, all_versions: bool = False
    ) -> list[int]:
        """Drop a version of a set, or all of them. Returns the versions dropped."""
        from featurestore.sources.upkeep import delete_unneeded
        from featurestore.training import versions

        require_current(self.database)
        with self.database.begin() as connection:
            dropped = versions.drop(connection, name, version, all_versions)
        delete_unneeded(self.database)
        return dropped
