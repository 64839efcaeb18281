"""One self-contained HTML page about a training set, with the dashboards' charts.

The charts are drawn in HTML and CSS, so their text wraps and keeps its size on a narrow screen.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from sqlalchemy import Connection, column, desc, func, literal_column, select, table, text
from sqlalchemy.dialects.postgresql import array

from featurestore.db.database import Database
from featurestore.models import FeatureColumn, FeatureGroup, SetVersion
from featurestore.outputs import replacing
from featurestore.reports.charts import SHARES, Chart
from featurestore.reports.dashboards import FINDINGS, OVERVIEW, QUALITY, SET_CHARTS
from featurestore.training import versions
from featurestore.training.summaries import NO_LABEL

Rows = Sequence[Sequence[Any]]

# The best feature of each group, best first.
_FEATURES_TO_CHART = """
SELECT feature FROM reports.telling_features WHERE set_name = :set_name AND version = :version
ORDER BY row_number() OVER (PARTITION BY feature_group ORDER BY explained DESC, feature),
         explained DESC, feature
LIMIT 4
"""
_FEATURES_PER_LABEL = 3
# Examples come from the first rows only, so that a large set is not read whole.
_ROWS_FOR_EXAMPLES = 50_000
_USUAL_MEANINGS = {
    "equivalent": "x and y mean the same",
    "forward": "x is a kind of y",
    "reverse": "y is a kind of x",
    "exclusion": "nothing is both x and y",
    "opposite": "x and y are opposites",
    "other_related": "x and y are related in another way",
    "independent": "x and y are not related",
    "unrelated": "x and y are not related",
}


@dataclass(frozen=True)
class Panel:
    """A chart with its rows. Each row holds the chart's columns and then its value, if any."""

    chart: Chart
    rows: Rows
    # The feature that it is about, if it is about one.
    feature: str = ""

    @property
    def headings(self) -> list[str]:
        return [self.chart.heading(name) for name in self.chart.columns]

    @cached_property
    def scale(self) -> float:
        """The value that fills a bar."""
        return self.chart.maximum or max(abs(float(row[-1] or 0)) for row in self.rows) or 1

    def keys(self, place: int) -> list[Any]:
        return sorted({row[place] for row in self.rows})

    @property
    def values(self) -> dict[tuple[Any, ...], float]:
        return {tuple(keys): float(value or 0) for *keys, value in self.rows}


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
        labels = _labels(connection, chosen)
        sections = {
            QUALITY.title: list(_set_panels(connection, chosen)),
            OVERVIEW.title: [Panel(c, chart_rows(connection, c)) for c in OVERVIEW.charts],
        }
        descriptions = {
            "feature": _descriptions(connection, FeatureColumn),
            "feature_group": _descriptions(connection, FeatureGroup),
        }
    templates = Environment(
        loader=PackageLoader("featurestore.reports", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(cell=_cell, digits=format)
    page = templates.get_template("page.html").render(
        sections=sections, labels=labels, descriptions=descriptions, now=datetime.now(UTC), **chosen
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


def _set_panels(connection: Connection, chosen: dict[str, Any]) -> Iterator[Panel]:
    """A page has no filters, so it shows every label, and the best feature of a few groups."""
    findings = chart_rows(connection, FINDINGS, **chosen)
    reasons = {topic: finding for _, topic, finding in findings}
    by_feature = [chart for chart in SET_CHARTS if "feature" in chart.filters]
    for chart in SET_CHARTS:
        if chart is FINDINGS:
            yield Panel(chart, findings)
        elif "label" in chart.filters:
            yield _for_each_label(connection, chart, chosen)
        elif chart is by_feature[0]:
            for feature in connection.scalars(text(_FEATURES_TO_CHART), chosen).all():
                for each in by_feature:
                    rows = chart_rows(connection, each, feature=feature, **chosen)
                    yield Panel(each, rows, feature)
        elif not chart.filters:
            explained = replace(chart, when_empty=reasons.get(chart.topic, chart.when_empty))
            yield Panel(explained, chart_rows(connection, chart, **chosen))


def _for_each_label(connection: Connection, chart: Chart, chosen: dict[str, Any]) -> Panel:
    chart = replace(
        chart,
        title="Most telling features for each label",
        columns=("label", *chart.columns),
        order=("label", *chart.order),
        limit=None,
    )
    by_label = groupby(chart_rows(connection, chart, **chosen), itemgetter(0))
    return Panel(chart, [row for _, rows in by_label for row in islice(rows, _FEATURES_PER_LABEL)])


def _labels(connection: Connection, chosen: dict[str, Any]) -> Rows:
    """Each label with its number of pairs, an example, and what such a label usually means."""
    counted = Chart("ranking", "Labels", "label_balance", ("label",), "sum(pairs)")
    view = table(
        "{set_name}_v{version}".format(**chosen), *map(column, ("label", "x", "y")),
        schema="training",
    )  # fmt: skip
    first = select(view).limit(_ROWS_FOR_EXAMPLES).subquery()
    found = select(first.c.label, func.min(array([first.c.x, first.c.y]))).group_by(first.c.label)
    examples = {label or NO_LABEL: pair for label, pair in connection.execute(found)}
    return [
        (name, pairs, *examples.get(name, (None, None)), _USUAL_MEANINGS.get(name))
        for name, pairs in chart_rows(connection, counted, **chosen)
    ]


def _descriptions(connection: Connection, of: type[FeatureColumn | FeatureGroup]) -> dict[str, str]:
    found = connection.execute(select(of.name, of.description))
    return {row.name: row.description for row in found}


def _cell(value: object, column_name: str = "") -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    if isinstance(value, int | float | Decimal):
        if column_name in SHARES:
            return f"{value:.0%}"
        return f"{value:,.0f}" if 100 <= abs(float(value)) < 1e15 else f"{float(value):.3g}"
    return "–" if value is None else str(value)
