"""The facade's methods for classifiers."""

from featurestore.store.base import Connected


class LearningMethods(Connected):
    """Classifiers."""
