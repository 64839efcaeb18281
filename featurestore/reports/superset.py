"""The dashboards as an Apache Superset import bundle: a zip file of YAML."""

import uuid
import zipfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import yaml
from sqlalchemy import URL, Connection, text

from featurestore.db.admin.roles import tcp_address, uses_socket
from featurestore.db.database import Database
from featurestore.db.driver import driver
from featurestore.db.server.data_directory import LOOPBACK
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.outputs import replacing
from featurestore.reports.charts import DASHBOARDS, Chart, Dashboard, Filter
from featurestore.reports.superset_charts import chart_params

# Superset asks for the password when it imports a URL with this in its place.
_PASSWORD_MASK = "X" * 10
_COLUMNS = """
SELECT attname, upper(atttypid::regtype::text), col_description(attrelid, attnum)
FROM pg_attribute WHERE attrelid = CAST(:view AS regclass) AND attnum > 0 ORDER BY attnum
"""
# The filters' defaults: the newest set, preferably one with a model, and an x with many paths.
_FIRST_CHOICES = """
SELECT s.set_name, (
    SELECT f.feature FROM reports.feature_statistics AS f
    WHERE (f.set_name, f.version) = (s.set_name, s.version)
    ORDER BY f.feature <> 'dist_cosine', f.missing = f.pairs, f.feature LIMIT 1
) AS feature, (
    SELECT p.x FROM (SELECT x, y FROM store.paths LIMIT 10000) AS p
    GROUP BY p.x ORDER BY count(DISTINCT p.y) DESC, count(*) DESC, p.x LIMIT 1
) AS x
FROM reports.sets AS s
WHERE s.is_latest
ORDER BY s.set_name IN (SELECT set_name FROM reports.model_scores WHERE is_latest) DESC,
         s.created_at DESC
LIMIT 1
"""


def write_bundle(
    database: Database, path: Path, reader: str, host: str | None, port: int | None, overwrite: bool
) -> None:
    if path.suffix.lower() != ".zip":
        raise FeatureStoreError(f"Superset imports .zip files, and {path} is none. Rename it.")
    with database.begin(repeatable=True) as connection:
        _check_reader(connection, reader)
        files = dict(_Bundle(connection, _reader_url(database, reader, host, port)).files())
    archive = BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as bundle:
        for name, content in files.items():
            document = yaml.safe_dump({**content, "version": "1.0.0"}, sort_keys=False)
            bundle.writestr(f"featurestore/{name}.yaml", document)
    with replacing(path, "export-dashboards", overwrite=overwrite) as file:
        file.write(archive.getvalue())


def _check_reader(connection: Connection, reader: str) -> None:
    query = """
        SELECT has_table_privilege(oid, 'reports.sets', 'SELECT') FROM pg_roles
        WHERE rolname::text = :reader
    """
    if not (reader.isprintable() and connection.scalar(text(query), {"reader": reader})):
        raise FeatureStoreError(
            f"No role named {excerpt(reader)} can read this store. "
            "To make one, run: featurestore db create-reader ROLE"
        )


def _reader_url(database: Database, reader: str, host: str | None, port: int | None) -> URL:
    """Where Superset finds the store. It takes nothing from our own login."""
    if host is not None and (not host or set(host) & set("/@?# ")):
        # Not quoted, since it may be a whole URL with a password.
        raise FeatureStoreError("Give the host as a bare name or address, such as db.example.org.")
    with database.connect() as connection:
        info = driver(connection).info
        name = info.dbname
        sslmode = None if uses_socket(connection) else info.get_parameters().get("sslmode")
        own_host, own_port = tcp_address(connection) or (LOOPBACK, None)
    if (port := own_port if port is None else port) is None:
        raise FeatureStoreError(
            "Superset needs a port, and this store is reached through a socket. Give --port, or "
            "for the embedded server first run: featurestore db start --port 5433"
        )
    if not 0 < port < 65536:
        raise FeatureStoreError(f"{port} is no port. Give a number from 1 to 65535.")
    options = {"sslmode": sslmode} if sslmode else {}
    return URL.create(
        "postgresql+psycopg2", reader, _PASSWORD_MASK, host or own_host, port, name, options
    )


class _Bundle:
    def __init__(self, connection: Connection, url: URL) -> None:
        self.connection = connection
        self.url = url
        self.name = f"{url.database} as {url.username} at {url.host}:{url.port}"
        self.choices: Any = connection.execute(text(_FIRST_CHOICES)).mappings().first() or {}

    def uuid(self, *names: str) -> str:
        """Stable for one store, so that importing again replaces and two stores can coexist."""
        return str(uuid.uuid5(uuid.NAMESPACE_URL, "/".join(("featurestore", self.name, *names))))

    def files(self) -> Iterator[tuple[str, dict[str, Any]]]:
        yield "metadata", {"type": "Dashboard"}
        yield "databases/store", self.database()
        for view in sorted({chart.view for board in DASHBOARDS for chart in board.charts}):
            yield f"datasets/store/{view}", self.dataset(view)
        for number, board in enumerate(DASHBOARDS, 1):
            yield f"dashboards/{number}", self.dashboard(board)
            for place, chart in enumerate(board.charts, 1):
                yield f"charts/{number}_{place}", self.chart(board, chart)

    def database(self) -> dict[str, Any]:
        return {
            "database_name": self.name,
            "sqlalchemy_uri": self.url.render_as_string(hide_password=False),
            "expose_in_sqllab": True,
            "allow_dml": False,
            "allow_csv_upload": False,
            "extra": {},
            "uuid": self.uuid(),
        }

    def dataset(self, view: str) -> dict[str, Any]:
        relation = {"view": f"reports.{view}"}
        about = text("SELECT obj_description(CAST(:view AS regclass), 'pg_class')")
        columns = [
            {
                "column_name": name,
                "verbose_name": name.replace("_", " "),
                "type": sql_type,
                "is_dttm": sql_type.startswith("TIMESTAMP"),
                "description": description,
            }
            for name, sql_type, description in self.connection.execute(text(_COLUMNS), relation)
        ]
        return {
            # A query under its own name, since Superset on SQLite allows each name only once.
            "table_name": f"{view} in {self.name}",
            "sql": f"SELECT * FROM reports.{view}",
            "schema": "reports",
            "description": self.connection.scalar(about, relation),
            "columns": columns,
            "metrics": [{"metric_name": "count", "expression": "count(*)"}],
            "uuid": self.uuid("dataset", view),
            "database_uuid": self.uuid(),
        }

    def chart(self, board: Dashboard, chart: Chart) -> dict[str, Any]:
        params = chart_params(chart, board.where)
        return {
            "slice_name": chart.title,
            "description": chart.about or None,
            "viz_type": params["viz_type"],
            "params": params,
            "uuid": self.uuid(board.title, chart.title),
            "dataset_uuid": self.uuid("dataset", chart.view),
        }

    def dashboard(self, board: Dashboard) -> dict[str, Any]:
        return {
            "dashboard_title": board.title,
            "published": True,
            "uuid": self.uuid(board.title),
            "position": self.layout(board),
            "metadata": {
                "color_scheme": "supersetColors",
                "cross_filters_enabled": False,
                "filter_bar_orientation": "HORIZONTAL",
                "native_filter_configuration": [self.filter(board, f) for f in board.filters],
            },
        }

    def layout(self, board: Dashboard) -> dict[str, Any]:
        """The charts in order, in rows of twelve columns."""
        nodes: dict[str, Any] = {"DASHBOARD_VERSION_KEY": "v2"}

        def add(kind: str, name: str, parents: list[str], **meta: Any) -> None:
            if name not in nodes:
                nodes[name] = {
                    "type": kind, "id": name, "parents": parents, "children": [], "meta": meta
                }  # fmt: skip
                for parent in parents[-1:]:
                    nodes[parent]["children"].append(name)

        add("HEADER", "HEADER_ID", [], text=board.title)
        add("ROOT", "ROOT_ID", [])
        add("GRID", "GRID_ID", ["ROOT_ID"])
        filled = 0
        for number, chart in enumerate(board.charts, 1):
            row = f"ROW-{filled // 12}"
            filled += chart.width
            add("ROW", row, ["ROOT_ID", "GRID_ID"], background="BACKGROUND_TRANSPARENT")
            add(
                "CHART",
                f"CHART-{number}",
                ["ROOT_ID", "GRID_ID", row],
                chartId=number,
                uuid=self.uuid(board.title, chart.title),
                sliceName=chart.title,
                width=chart.width,
                height=_height(chart),
            )
        return nodes

    def filter(self, board: Dashboard, choice: Filter) -> dict[str, Any]:
        column = choice.column
        first = self.choices.get(column)
        chosen = {
            "filterState": {"value": [first]},
            "extraFormData": {"filters": [{"col": column, "op": "IN", "val": [first]}]},
        }
        ignoring = [
            number
            for number, chart in enumerate(board.charts, 1)
            if not (choice.common or column in chart.filters)
        ]
        earlier = board.filters[: board.filters.index(choice)]
        return {
            "id": f"NATIVE_FILTER-{column}",
            "type": "NATIVE_FILTER",
            "name": choice.title,
            "filterType": "filter_select",
            "targets": [
                {"datasetUuid": self.uuid("dataset", choice.view), "column": {"name": column}}
            ],
            "controlValues": {
                "enableEmptyFilter": choice.required,
                "defaultToFirstItem": choice.required and not first,
                "multiSelect": not choice.required,
                # The list shows 1,000 values, and a store has more words than that.
                "searchAllOptions": True,
            },
            # Until it has a value, the charts wait rather than read every row.
            "requiredFirst": choice.required and not first,
            "defaultDataMask": chosen if first else {"filterState": {}, "extraFormData": {}},
            "cascadeParentIds": [f"NATIVE_FILTER-{parent.column}" for parent in earlier],
            "scope": {"rootPath": ["ROOT_ID"], "excluded": ignoring},
        }


def _height(chart: Chart) -> int:
    if chart.kind == "number" or chart.low:
        return 20
    return 34 if chart.width == 12 else 50
