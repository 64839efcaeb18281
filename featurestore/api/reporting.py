"""The facade's methods for dashboards and reports."""

from os import PathLike
from pathlib import Path

from featurestore.api.base import Connected


class ReportingMethods(Connected):
    """Dashboards and reports."""

    def report(
        self,
        name: str,
        path: str | PathLike[str] | None = None,
        *,
        version: int | None = None,
        overwrite: bool = False,
    ) -> Path:
        """Write one HTML page about a training set, by default NAME-report.html, and return it.

        `overwrite` replaces a file that is not an earlier report.
        """
        from featurestore.reports.page import write_report

        return write_report(
            self.database, name, version, None if path is None else Path(path), overwrite=overwrite
        )

    def export_dashboards(
        self,
        path: str | PathLike[str],
        reader: str,
        *,
        host: str | None = None,
        port: int | None = None,
        overwrite: bool = False,
    ) -> None:
        """Write a zip file of dashboards for Apache Superset, which will log in as `reader`.

        `host` and `port` say where Superset finds the store, if not where this process does.
        `overwrite` replaces a file that is not an earlier export.
        """
        from featurestore.reports.superset import write_bundle

        write_bundle(self.database, Path(path), reader, host, port, overwrite)
