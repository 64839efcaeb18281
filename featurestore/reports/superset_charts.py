"""A chart's settings, as Superset 6 names them."""

import json
from typing import Any

from featurestore.reports.charts import SHARES, Chart

Params = dict[str, Any]


def chart_params(chart: Chart, conditions: list[str]) -> Params:
    """`conditions` are SQL that the chart's rows must meet."""
    kinds = {
        "number": _number,
        "table": _table,
        "bars": _bars,
        "ranking": _ranking,
        "histogram": _histogram,
        "matrix": _matrix,
    }
    return {
        "adhoc_filters": [
            {"expressionType": "SQL", "clause": "WHERE", "sqlExpression": condition}
            for condition in conditions
        ],
        "row_limit": chart.limit,
        "y_axis_format": chart.digits,
        **kinds[chart.kind](chart),
    }


def _expression(sql: str, label: str) -> Params:
    return {"expressionType": "SQL", "sqlExpression": sql, "label": label, "hasCustomLabel": True}


def _shortened(chart: Chart, column: str) -> Params:
    """Superset gives a long name all the room that it needs, which leaves none for the chart."""
    # PostgreSQL would group by a column of the same name, so the label ends in a space.
    return _expression(f"reports.axis_label({column})", f"{chart.heading(column)} ")


def _number(chart: Chart) -> Params:
    return {
        "viz_type": "big_number_total",
        "metric": _expression(chart.value, chart.unit),
        "subtitle": chart.unit,
        "header_font_size": 0.4,
        "subtitle_font_size": 0.15,
    }


def _table(chart: Chart) -> Params:
    return {
        "viz_type": "table",
        "query_mode": "raw",
        "all_columns": list(chart.columns),
        "order_by_cols": [json.dumps([key.lstrip("-"), key[0] != "-"]) for key in chart.order],
        "column_config": {
            column: {"d3NumberFormat": ".0%" if column in SHARES else ",.3~f"}
            for column in chart.columns
        },
        "table_timestamp_format": "%Y-%m-%d %H:%M",
        "show_cell_bars": False,
        # Words and paths are text, whatever they look like.
        "allow_render_html": False,
    }


def _bars(chart: Chart) -> Params:
    category, *series = chart.columns
    return {
        "viz_type": "echarts_timeseries_bar",
        "x_axis": _shortened(chart, category),
        "groupby": [_shortened(chart, column) for column in series],
        "metrics": [_expression(chart.value, chart.unit)],
        "show_legend": bool(series),
        "truncate_metric": True,
        "rich_tooltip": True,
        "xAxisLabelInterval": "0",
        "xAxisLabelRotation": 30,
        "x_axis_title": chart.heading(category),
        "x_axis_title_margin": 70,
        "y_axis_title": chart.unit,
        "y_axis_title_margin": 45,
        "y_axis_title_position": "Left",
        "truncateYAxis": chart.maximum is not None,
        "y_axis_bounds": [None, None] if chart.maximum is None else [0, chart.maximum],
    }


def _ranking(chart: Chart) -> Params:
    return _bars(chart) | {
        "orientation": "horizontal",
        "order_desc": True,
        "x_axis_sort": chart.unit,
        "x_axis_sort_asc": True,
        "show_value": True,
        "xAxisLabelRotation": 0,
        "y_axis_title_margin": 30,
        # Beside its axis, the title would cross the names. This puts it above them.
        "x_axis_title_margin": 10,
        "echart_options": "{yAxis: {nameLocation: 'end', nameTextStyle: {align: 'right'}}}",
        # The axis shares the bars' format. With fixed digits, its ticks would repeat.
        "y_axis_format": chart.digits if "%" in chart.digits else ",.3~f",
    }


def _histogram(chart: Chart) -> Params:
    return _bars(chart) | {
        "x_axis": chart.columns[0],
        "xAxisForceCategorical": True,
        "x_axis_sort": chart.columns[0],
        "x_axis_sort_asc": True,
        "xAxisLabelInterval": "auto",
        "xAxisLabelRotation": 0,
        "x_axis_title_margin": 30,
    }


def _matrix(chart: Chart) -> Params:
    """A pivot table, because Superset's heatmap cannot name its axes."""
    down, across = chart.columns
    return {
        "viz_type": "pivot_table_v2",
        "groupbyRows": [_shortened(chart, down)],
        "groupbyColumns": [_shortened(chart, across)],
        "metrics": [_expression(chart.value, chart.unit)],
        "metricsLayout": "COLUMNS",
        "aggregateFunction": "Sum",
        "valueFormat": chart.digits,
        "rowOrder": "key_a_to_z",
        "colOrder": "key_a_to_z",
        "allow_render_html": False,
        "conditional_formatting": [
            {"column": chart.unit, "operator": ">", "targetValue": 0, "colorScheme": "#6BAED6"}
        ],
    }
