"""The facade's methods for features on demand."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from featurestore.api.base import Connected
from featurestore.db.database import Database
from featurestore.features import serving
from featurestore.features.groups import registry
from featurestore.features.groups.registry import PythonGroup
from featurestore.features.selection import (
    MIN_CONTEXT_COUNT,
    Names,
    choose,
    choose_builtin_sql,
    listed,
    unknown,
)

if TYPE_CHECKING:
    import pandas as pd

    from featurestore.parallel.cluster import Scheduler
    from featurestore.readers.files import PathLike


class FeatureMethods(Connected):
    """Features on demand, the catalog, and your own groups."""

    @cached_property
    def python_groups(self) -> dict[str, PythonGroup]:
        """The Python groups that were added to this object, by name."""
        return {}

    def _on(self, database: Database) -> Self:
        """This store with other settings, such as a snapshot. It shares connections and groups."""
        other = object.__new__(type(self))
        other.database, other.python_groups = database, self.python_groups
        return other

    def pair(
        self, x: str, y: str, tags_x: str | None = None, tags_y: str | None = None
    ) -> serving.Values:
        """One pair's 149 dense features, by name. NULL is None."""
        return serving.pair_values(self.database, x, y, tags_x, tags_y)

    def sparse(
        self, x: str, y: str, tags_x: str | None = None, tags_y: str | None = None
    ) -> dict[str, float]:
        """One pair's sparse features that are not 0, by name."""
        return serving.sparse_values(self.database, x, y, tags_x, tags_y)

    def paths(self, x: str, y: str) -> dict[str, int]:
        """The dependency paths from x to y, commonest first, with their numbers of sentences."""
        return serving.paths(self.database, x, y)

    def features(
        self,
        pairs: Any,
        *,
        groups: Names = None,
        columns: Names = None,
        min_context_count: int = MIN_CONTEXT_COUNT,
        scheduler: Scheduler = None,
        replicas: str | Sequence[str] = (),
    ) -> pd.DataFrame:
        """A row for each pair, in order: x, y, tags_x, tags_y and the dense features.

        `pairs` is a DataFrame, an array or a list of tuples. Only the `groups` and `columns` named
        are computed; with neither, the thesis's six groups. NULL is NaN. `scheduler` and `replicas`
        spread the work, as in `materialize`.
        """
        from featurestore.db.consistent_reads import consistent_read
        from featurestore.features import retrieval
        from featurestore.features.pair_input import as_pair_table
        from featurestore.features.query import PAIR, check_lengths
        from featurestore.features.small_frames import small_frame
        from featurestore.parallel.cluster import executor_for

        table = as_pair_table(pairs).select(PAIR)
        groups, columns = (None if names is None else listed(names) for names in (groups, columns))
        builtin = choose_builtin_sql(groups, columns, min_context_count)
        if builtin and 0 < len(table) <= serving.FEW and not (scheduler or replicas):
            # One statement does it all, so it needs no transaction.
            check_lengths(table, builtin, retrieval.row_place)
            texts = retrieval.pair_tuples(table)
            rows = serving.few_values(self.database, builtin, texts, with_sparse=False).dense
            return small_frame(texts, rows, builtin.columns, like=pairs)
        with (
            executor_for(scheduler) as executor,
            consistent_read(self.database, executor, replicas) as read,
        ):
            selection = choose(
                read.connection, self.python_groups, groups, columns, min_context_count
            )
            values = retrieval.compute(read, selection.without_sparse(), table)
        frame: pd.DataFrame = retrieval.to_frame(retrieval.beside(table, values), like=pairs)
        return frame

    def catalog(self, group: str | None = None) -> pd.DataFrame:
        """The name, group, type, description and origin of every dense feature, or a group's."""
        import pandas as pd

        with self.database.begin() as connection:
            entries = pd.read_sql("SELECT * FROM features.catalog", connection)
        if group is None:
            return entries
        if group not in set(entries["group"]):
            raise unknown("group", group, entries["group"])
        return entries[entries["group"] == group].reset_index(drop=True)

    def add_groups_from(self, file: PathLike) -> list[PythonGroup]:
        """Run a Python file, and add the feature groups that it defines."""
        return [self.add_group(group) for group in registry.groups_in_file(file)]

    def add_group(self, group: PythonGroup) -> PythonGroup:
        """Add a function decorated with `feature_group`. Each process that computes it must."""
        with self.database.begin() as connection:
            registry.add_python_group(connection, group)
        self.python_groups[group.group.name] = group
        return group

    def add_sql_group(
        self,
        function: str,
        *,
        name: str | None = None,
        descriptions: Mapping[str, str] | None = None,
        reads: Iterable[str] | None = None,
    ) -> str:
        """Add an SQL function of (x, y) or (x, y, tags_x, tags_y) as a group; return its name.

        `reads` lists the kinds of source that it depends on, by default all.
        """
        with self.database.begin() as connection:
            group = registry.describe_sql_group(connection, function, name, descriptions, reads)
            registry.add_group(connection, group)
        self.python_groups.pop(group.name, None)
        return group.name

    def drop_group(self, name: str) -> None:
        """Take one of your own groups out of the catalog. Sets that have it stay whole."""
        with self.database.begin() as connection:
            registry.drop_group(connection, name)
        self.python_groups.pop(name, None)
