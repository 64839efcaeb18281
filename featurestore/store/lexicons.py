"""The facade's methods for frequencies, paraphrase rules and translations."""

from featurestore.store.base import Connected


class LexiconMethods(Connected):
    """Frequencies, paraphrase rules and translations."""
