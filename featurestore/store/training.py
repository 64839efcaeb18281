"""The facade's methods for training sets."""

from featurestore.store.base import Connected


class TrainingMethods(Connected):
    """Training sets."""
