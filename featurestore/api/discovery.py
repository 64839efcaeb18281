"""The facade's methods for a term's relatives."""

from featurestore.api.base import Connected


class DiscoveryMethods(Connected):
    """A term's relatives."""
