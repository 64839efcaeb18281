"""The documents in a Superset bundle: its database, datasets, charts and dashboards."""

import html
import json
import math
import uuid
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from sqlalchemy import URL, Connection, text

from featurestore.reports.charts import Chart, Dashboard, Filter, heading
from featurestore.reports.dashboards import APPLIED_FILTERS, DASHBOARDS, QUALITY
from featurestore.reports.superset_charts import chart_params

# How much text fits in a line of one twelfth of a laptop's screen.
_CHARACTERS_PER_COLUMN = 14
_COLUMNS = """
SELECT attname, upper(atttypid::regtype::text), col_description(attrelid, attnum)
FROM pg_attribute WHERE attrelid = CAST(:view AS regclass) AND attnum > 0 ORDER BY attnum
"""
# The filters' defaults: the newest set, preferably one with a model, and an x with many paths.
# The pairs that `teach` drew come last, since a user's own labels are of more interest.
_FIRST_CHOICES = """
SELECT s.set_name, (
    SELECT f.feature FROM reports.feature_statistics AS f
    WHERE (f.set_name, f.version) = (s.set_name, s.version)
    ORDER BY f.feature <> 'dist_cosine', f.missing = f.pairs, f.feature LIMIT 1
) AS feature, (
    SELECT l.label FROM reports.label_balance AS l
    WHERE (l.set_name, l.version, l.split) = (s.set_name, s.version, 'train')
    ORDER BY l.pairs DESC, l.label LIMIT 1
) AS label, (
    SELECT p.x FROM (SELECT x, y FROM store.paths LIMIT 10000) AS p
    GROUP BY p.x ORDER BY count(DISTINCT p.y) DESC, count(*) DESC, p.x LIMIT 1
) AS x
FROM reports.sets AS s
WHERE s.is_latest
ORDER BY EXISTS (
    SELECT FROM store.models AS m WHERE m.set_name = s.set_name AND m.kind = 'symmetric'
), s.set_name IN (SELECT set_name FROM reports.model_scores WHERE is_latest) DESC,
         s.created_at DESC
LIMIT 1
"""


class Bundle:
    def __init__(self, connection: Connection, url: URL) -> None:
        self.connection = connection
        self.url = url
        self.name = f"{url.database} as {url.username} at {url.host}:{url.port}"
        self.choices: Any = connection.execute(text(_FIRST_CHOICES)).mappings().first() or {}

    def uuid(self, *names: str) -> str:
        """Stable for one store, so that importing again replaces and two stores can coexist."""
        return str(uuid.uuid5(uuid.NAMESPACE_URL, "/".join(("featurestore", self.name, *names))))

    def identified(self, document: dict[str, Any]) -> dict[str, Any]:
        """Give a dataset or a chart an id that follows its content.

        Importing a dashboard again never replaces these, so a changed one has to be a new one.
        """
        return document | {"uuid": self.uuid(json.dumps(document))}

    @cached_property
    def datasets(self) -> dict[str, dict[str, Any]]:
        views = {chart.view for board in DASHBOARDS for chart in board.charts}
        views |= {choice.view for board in DASHBOARDS for choice in board.filters}
        return {view: self.dataset(view) for view in sorted(views)}

    def files(self) -> Iterator[tuple[str, dict[str, Any]]]:
        yield "metadata", {"type": "Dashboard"}
        yield "databases/store", self.database()
        for view, dataset in self.datasets.items():
            yield f"datasets/store/{view}", dataset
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
                "verbose_name": heading(name),
                "type": sql_type,
                "is_dttm": sql_type.startswith("TIMESTAMP"),
                "description": description,
            }
            for name, sql_type, description in self.connection.execute(text(_COLUMNS), relation)
        ]
        dataset = self.identified(
            {
                "sql": f"SELECT * FROM reports.{view}",
                "schema": "reports",
                "description": self.connection.scalar(about, relation),
                "columns": columns,
                "metrics": [{"metric_name": "count", "expression": "count(*)"}],
                "database_uuid": self.uuid(),
            }
        )
        # Superset on SQLite allows a dataset's name only once, even across databases.
        return dataset | {"table_name": f"{view} in {self.name} ({dataset['uuid'][:6]})"}

    def chart(self, board: Dashboard, chart: Chart) -> dict[str, Any]:
        params = chart_params(chart, _conditions(board, chart))
        return self.identified(
            {
                "slice_name": chart.title,
                "description": _as_markdown(chart.about) or None,
                "viz_type": params["viz_type"],
                "params": params,
                "dataset_uuid": self.datasets[chart.view]["uuid"],
            }
        )

    def dashboard(self, board: Dashboard) -> dict[str, Any]:
        return {
            "dashboard_title": self.title(board),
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

    def title(self, board: Dashboard) -> str:
        return f"{board.title}: {self.name}"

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

        add("HEADER", "HEADER_ID", [], text=self.title(board))
        add("ROOT", "ROOT_ID", [])
        add("GRID", "GRID_ID", ["ROOT_ID"])
        filled = 0
        for number, chart in enumerate(board.charts, 1):
            row = f"ROW-{filled // 12}"
            filled += chart.width
            add("ROW", row, ["ROOT_ID", "GRID_ID"], background="BACKGROUND_WHITE")
            parents = ["ROOT_ID", "GRID_ID", row]
            card = f"COLUMN-{number}"
            add("COLUMN", card, parents, width=chart.width, background="BACKGROUND_TRANSPARENT")
            add(
                "CHART",
                f"CHART-{number}",
                [*parents, card],
                chartId=number,
                uuid=self.chart(board, chart)["uuid"],
                sliceName=chart.title,
                width=chart.width,
                height=chart.height,
            )
            # Superset 6.1 does not show a chart's description, so a text under the chart does.
            if chart.about:
                lines = math.ceil(len(chart.about) / (_CHARACTERS_PER_COLUMN * chart.width))
                add(
                    "MARKDOWN",
                    f"MARKDOWN-{number}",
                    [*parents, card],
                    code=_as_markdown(chart.about),
                    width=chart.width,
                    height=4 + 3 * lines,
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
        return {
            "id": f"NATIVE_FILTER-{column}",
            "type": "NATIVE_FILTER",
            "name": choice.title,
            "filterType": "filter_select",
            "targets": [
                {"datasetUuid": self.datasets[choice.view]["uuid"], "column": {"name": column}}
            ],
            "controlValues": {
                "enableEmptyFilter": choice.required,
                "defaultToFirstItem": choice.required and not first,
                "multiSelect": False,
                # Superset takes a typed value only if it does not search the store for options.
                "creatable": True,
                "searchAllOptions": False,
            },
            # Until it has a value, the charts wait rather than read every row.
            "requiredFirst": choice.required and not first,
            "defaultDataMask": chosen if first else {"filterState": {}, "extraFormData": {}},
            "cascadeParentIds": [f"NATIVE_FILTER-{choice.parent}"] if choice.parent else [],
            "scope": {"rootPath": ["ROOT_ID"], "excluded": ignoring},
        }


def _conditions(board: Dashboard, chart: Chart) -> list[str]:
    """A chart of a set stays empty while one of its filters is not applied.

    Superset's Clear All lifts even required filters, and the chart would then mix all their values.
    """
    conditions = [chart.where] if chart.where != "TRUE" else []
    if board is QUALITY and chart is not APPLIED_FILTERS:
        conditions.append("is_latest")
        conditions += [
            f"reports.filter_value('{column}') IS NOT NULL"
            for column in ("set_name", *chart.filters)
        ]
    return conditions


def _as_markdown(about: str) -> str:
    """Markdown would take a path's arrows for a tag."""
    return html.escape(about, quote=False)
