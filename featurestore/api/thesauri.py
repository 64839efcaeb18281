"""The facade's methods for thesauri and word vectors."""

from featurestore.api.base import Connected


class ThesaurusMethods(Connected):
    """Thesauri and word vectors."""
