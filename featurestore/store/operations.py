"""The facade's methods for running a store."""

from featurestore.store.base import Connected


class OperationMethods(Connected):
    """Running a store."""
