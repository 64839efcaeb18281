"""The facade's methods for reviews."""

from featurestore.api.base import Connected


class ReviewMethods(Connected):
    """Reviews."""
