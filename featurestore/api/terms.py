"""The facade's methods for a corpus's terms."""

from featurestore.api.base import Connected


class TermMethods(Connected):
    """A corpus's terms."""
