"""The facade's methods for the model that needs no labels."""

from featurestore.api.base import Connected


class TeachingMethods(Connected):
    """The model that needs no labels."""
