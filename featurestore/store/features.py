"""The facade's methods for features on demand."""

from featurestore.store.base import Connected


class FeatureMethods(Connected):
    """Features on demand."""
