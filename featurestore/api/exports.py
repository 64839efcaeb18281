"""The facade's methods for exporting lexicons."""

from featurestore.api.base import Connected


class ExportMethods(Connected):
    """Exporting lexicons."""
