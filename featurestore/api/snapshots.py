"""The facade's methods for snapshots."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Self

from featurestore.api.features import FeatureMethods
from featurestore.db.snapshots import at, snapshot_of

if TYPE_CHECKING:
    from featurestore.sources.snapshots import Listing


class SnapshotMethods(FeatureMethods):
    """Snapshots."""

    def at(self, snapshot: str | datetime) -> Self:
        """The store with only a snapshot's sources: give its name, or a past time.

        Its features, queries, sessions and new training sets use those sources. It shares this
        store's connections and groups, and cannot load or unload. A time without a zone is local.
        """
        return self._on(at(self.database, snapshot))

    @property
    def snapshot(self) -> str | None:
        """The name or time that `at` was given. None for the current state."""
        return snapshot_of(self.database)

    def create_snapshot(
        self,
        name: str,
        *,
        sources: str | Iterable[str] | None = None,
        as_of: datetime | str | None = None,
    ) -> Listing:
        """Name a fixed set of sources: the current ones, those of a past time, or those listed.

        The store keeps them while the snapshot exists, even if they are replaced.
        """
        from featurestore.sources import snapshots

        names = [sources] if isinstance(sources, str) else sources
        return snapshots.create(self.database, name, names, as_of)

    def snapshots(self) -> list[Listing]:
        """The named snapshots, oldest first, each with its sources."""
        from featurestore.sources import snapshots

        return snapshots.list_snapshots(self.database)

    def drop_snapshot(self, name: str) -> None:
        """Drop a snapshot, and delete the retired sources that only it needed."""
        from featurestore.sources import snapshots

        snapshots.drop(self.database, name)
