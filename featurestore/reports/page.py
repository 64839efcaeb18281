"""One self-contained HTML page about a training set, with the dashboards' charts."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from sqlalchemy import Connection, column, desc, literal_column, select, table, text

from featurestore.db.database import Database
from featurestore.models import SetVersion
from featurestore.outputs import replacing
from featurestore.reports.charts import OVERVIEW, QUALITY, Chart
from featurestore.reports.drawing import Rows, draw
from featurestore.training import versions

_TELLING_FEATURES = """
SELECT feature FROM reports.telling_features WHERE set_name = :set_name AND version = :version
ORDER BY row_number() OVER (PARTITION BY feature_group ORDER BY explained DESC, feature),
         explained DESC, feature
LIMIT 4
"""


@dataclass(frozen=True)
class Panel:
    """A chart with its rows."""

    chart: Chart
    title: str
    rows: Rows

    @property
    def picture(self) -> str:
        return "data:image/svg+xml;base64," + b64encode(draw(self.chart, self.rows)).decode()


def write_report(
    database: Database,
    name: str,
    version: int | None,
    path: Path | None,
    *,
    overwrite: bool = False,
) -> Path:
    with database.begin(repeatable=True) as connection:
        connection.exec_driver_sql("SET LOCAL jit = off")
        found = select(SetVersion.name.label("set_name"), SetVersion.version)
        found = found.where(SetVersion.id == versions.find(connection, name, version))
        chosen = dict(connection.execute(found).mappings().one())
        sections = {
            QUALITY.title: list(_quality(connection, chosen)),
            OVERVIEW.title: [Panel(c, c.title, chart_rows(connection, c)) for c in OVERVIEW.charts],
        }
    templates = Environment(
        loader=PackageLoader("featurestore.reports", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["cell"] = _cell
    page = templates.get_template("page.html").render(
        sections=sections, now=datetime.now(UTC), **chosen
    )
    path = path or Path(f"{name if version is None else f'{name}_v{version}'}-report.html")
    with replacing(path, "report", overwrite=overwrite) as file:
        file.write(page.encode())
    return path


def chart_rows(connection: Connection, chart: Chart, **filters: Any) -> Rows:
    """A chart's columns and then, unless it is a table, its value."""
    keys: list[Any] = [column(name) for name in chart.columns]
    query = select(*keys).select_from(table(chart.view, schema="reports")).limit(chart.limit)
    query = query.where(text(chart.where), *(column(k) == value for k, value in filters.items()))
    if chart.kind == "table":
        order: list[Any] = [desc(column(k[1:])) if k[0] == "-" else column(k) for k in chart.order]
    else:
        value: Any = literal_column(chart.value)
        query = query.add_columns(value).group_by(*keys)
        order = [desc(value), *keys] if chart.kind == "ranking" else keys
    return connection.execute(query.order_by(*order)).all()


def _quality(connection: Connection, chosen: dict[str, Any]) -> Iterator[Panel]:
    """A static page cannot filter by feature, so it charts the top feature of a few groups."""
    by_feature = [chart for chart in QUALITY.charts if chart.filters]
    for chart in QUALITY.charts:
        if not chart.filters:
            yield Panel(chart, chart.title, chart_rows(connection, chart, **chosen))
        elif chart is by_feature[0]:
            for feature in connection.scalars(text(_TELLING_FEATURES), chosen).all():
                for each in by_feature:
                    rows = chart_rows(connection, each, feature=feature, **chosen)
                    yield Panel(each, f"{each.title}: {feature}", rows)


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    if isinstance(value, int | float | Decimal):
        return f"{value:,.0f}" if 100 <= abs(float(value)) < 1e15 else f"{float(value):.3g}"
    return "–" if value is None else str(value)
