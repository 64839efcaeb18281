"""The facade's methods for project files."""

from featurestore.api.base import Connected


class ProjectMethods(Connected):
    """Project files."""
