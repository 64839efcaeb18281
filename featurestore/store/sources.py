"""The facade's methods for sources in general, WordNet and corpora."""

from featurestore.store.base import Connected


class SourceMethods(Connected):
    """Sources in general, WordNet and corpora."""
