"""The facade's methods for treebanks and grammars."""

from featurestore.store.base import Connected


class SyntaxMethods(Connected):
    """Treebanks and grammars."""
