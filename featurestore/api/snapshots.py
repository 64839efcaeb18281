"""The facade's methods for snapshots."""

from featurestore.api.base import Connected


class SnapshotMethods(Connected):
    """Snapshots."""
