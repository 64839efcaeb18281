"""A chart's settings, as Superset 6 names them."""

import json
from typing import Any

from featurestore.reports.charts import Chart


def chart_params(chart: Chart, dashboard_where: str) -> dict[str, Any]:
    conditions = [
        {"expressionType": "SQL", "clause": "WHERE", "sqlExpression": condition}
        for condition in (dashboard_where, chart.where)
        if condition != "TRUE"
    ]
    metric = {
        "expressionType": "SQL",
        "sqlExpression": chart.value,
        "label": chart.unit,
        "hasCustomLabel": True,
    }
    kinds = {
        "number": _number,
        "table": _table,
        "bars": _bars,
        "ranking": _ranking,
        "heatmap": _heatmap,
    }
    return {
        "adhoc_filters": conditions,
        "row_limit": chart.limit,
        "y_axis_format": chart.digits,
        **kinds[chart.kind](chart, metric),
    }


def _number(chart: Chart, metric: dict[str, Any]) -> dict[str, Any]:
    return {
        "viz_type": "big_number_total",
        "metric": metric,
        "subtitle": chart.unit,
        "header_font_size": 0.4,
        "subtitle_font_size": 0.15,
    }


def _table(chart: Chart, metric: dict[str, Any]) -> dict[str, Any]:
    return {
        "viz_type": "table",
        "query_mode": "raw",
        "all_columns": list(chart.columns),
        "order_by_cols": [json.dumps([key.lstrip("-"), key[0] != "-"]) for key in chart.order],
        "column_config": {column: {"d3NumberFormat": ",.3~f"} for column in chart.columns},
        "table_timestamp_format": "%Y-%m-%d %H:%M",
        "show_cell_bars": False,
        # Words and paths are text, whatever they look like.
        "allow_render_html": False,
    }


def _bars(chart: Chart, metric: dict[str, Any]) -> dict[str, Any]:
    category, *series = chart.columns
    return {
        "viz_type": "echarts_timeseries_bar",
        "x_axis": category,
        "groupby": series,
        "metrics": [metric],
        "show_legend": bool(series),
        "truncate_metric": True,
        "xAxisLabelInterval": "0",
        "rich_tooltip": True,
    }


def _ranking(chart: Chart, metric: dict[str, Any]) -> dict[str, Any]:
    return _bars(chart, metric) | {
        "orientation": "horizontal",
        "order_desc": True,
        "x_axis_sort": chart.unit,
        "x_axis_sort_asc": True,
        "show_value": True,
        # One format serves both the bars and the axis, whose ticks fixed digits would repeat.
        "y_axis_format": chart.digits if "%" in chart.digits else ",.3~f",
    }


def _heatmap(chart: Chart, metric: dict[str, Any]) -> dict[str, Any]:
    across, down = chart.columns
    return {
        "viz_type": "heatmap_v2",
        "x_axis": across,
        "groupby": down,
        "metric": metric,
        "sort_x_axis": "alpha_asc",
        "sort_y_axis": "alpha_desc",
        "normalize_across": "heatmap",
        "linear_color_scheme": "schemeBlues",
        "show_legend": False,
        "show_percentage": False,
        "show_values": chart.digits == ",.0f",
        "xAxisLabelRotation": 45,
        "left_margin": 25,
        "bottom_margin": 10,
        "value_bounds": [0, None],
    }
