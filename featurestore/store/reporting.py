"""The facade's methods for dashboards and reports."""

from featurestore.store.base import Connected


class ReportingMethods(Connected):
    """Dashboards and reports."""
