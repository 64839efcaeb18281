"""The facade's methods for project files."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from featurestore.api.base import Connected

if TYPE_CHECKING:
    from featurestore.api import FeatureStore
    from featurestore.project.applying import ProgressBars
    from featurestore.project.changes import Change, Plan
    from featurestore.readers.files import PathLike


class ProjectMethods(Connected):
    """Project files."""

    def plan(self, file: PathLike = "featurestore.toml", *, prune: bool = False) -> Plan:
        """What `apply` would change, in order. This writes nothing.

        The result is a list. Each change has an `action`, a `section`, a `name` and `reasons`.
        """
        from featurestore.project.planning import Planner
        from featurestore.project.reading import read_project

        return Planner(cast("FeatureStore", self), read_project(file, type(self)), prune).plan()

    def apply(
        self,
        file: PathLike = "featurestore.toml",
        *,
        prune: bool = False,
        progress: ProgressBars | None = None,
        report: Callable[[Change], None] | None = None,
    ) -> Plan:
        """Make the store match a project file, and return the changes, each with its `result`.

        With `prune`, what the file once declared and no longer does is removed. The file's Python
        groups are added to this object. `report` gets each change as soon as it is stored.
        `progress` takes a step's title, and gives a context manager for its progress callback.
        """
        from featurestore.project.applying import apply
        from featurestore.project.reading import read_project

        project = read_project(file, type(self))
        return apply(cast("FeatureStore", self), project, prune, progress, report)
