"""Charts as SVG, by Matplotlib."""

import warnings
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from featurestore.reports.charts import Chart

Rows = Sequence[Sequence[Any]]

_STYLE = {
    # The browser draws the text, so every script shows. A label with $ is no formula.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "svg.hashsalt": "featurestore",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_MAX_LABEL_LENGTH = 28
_MAX_NUMBERED_COLUMNS = 14


def draw(chart: Chart, rows: Rows) -> bytes:
    """Each row holds the chart's columns and then its value."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(chart.width * 0.95, 3.6), layout="constrained")
        kinds = {"bars": _bars, "ranking": _ranking, "heatmap": _heatmap}
        kinds[chart.kind](figure.add_subplot(), chart, rows)
        picture = BytesIO()
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(picture, format="svg", metadata=blank)
    return picture.getvalue()


def _label(value: object) -> str:
    """Short, and without the control characters that XML forbids."""
    text = f"{value:g}" if isinstance(value, float) else str(value)
    if len(text) > _MAX_LABEL_LENGTH:
        text = text[: _MAX_LABEL_LENGTH - 1] + "…"
    return "".join(character if character.isprintable() else " " for character in text)


def _grid(rows: Rows) -> tuple[list[str], list[str], Any]:
    """The labels across and down, and the values in a matrix that has 0 where no row is."""
    across, down = (
        {key: place for place, key in enumerate(sorted({row[side] for row in rows}))}
        for side in (0, 1)
    )
    values = np.zeros((len(down), len(across)))
    for first, second, value in rows:
        values[down[second], across[first]] = value
    return [*map(_label, across)], [*map(_label, down)], values


def _label_across(axes: Axes, labels: list[str]) -> None:
    step = len(labels) // 30 + 1
    axes.set_xticks(
        range(0, len(labels), step), labels[::step], rotation=40, ha="right", rotation_mode="anchor"
    )


def _bars(axes: Axes, chart: Chart, rows: Rows) -> None:
    categories, series, values = _grid(rows)
    width = 0.8 / len(series)
    for place, (name, heights) in enumerate(zip(series, values, strict=True)):
        axes.bar(
            np.arange(len(categories)) - 0.4 + (place + 0.5) * width, heights, width, label=name
        )
    _label_across(axes, categories)
    axes.yaxis.set_major_formatter(f"{{x:{chart.digits}}}")
    axes.set_ylabel(chart.unit)
    axes.legend(frameon=False, ncols=len(series), loc="lower center", bbox_to_anchor=(0.5, 1))


def _ranking(axes: Axes, chart: Chart, rows: Rows) -> None:
    values = [float(value) + 0 for _, value in rows]
    bars = axes.barh(range(len(rows)), values)
    axes.bar_label(bars, [format(value, chart.digits) for value in values], padding=3)
    axes.set_yticks(range(len(rows)), [_label(name) for name, _ in rows])
    axes.invert_yaxis()
    axes.margins(x=0.25)
    axes.set(xticks=[], xlabel=chart.unit)
    axes.spines["bottom"].set_visible(False)


def _heatmap(axes: Axes, chart: Chart, rows: Rows) -> None:
    across, down, values = _grid(rows)
    # The square root keeps small cells visible beside one that holds nearly everything.
    shades = np.sqrt(values / (values.max() or 1))
    axes.imshow(shades, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    if len(across) <= _MAX_NUMBERED_COLUMNS:
        for (y, x), value in np.ndenumerate(values):
            colour = "white" if shades[y, x] > 0.6 else "black"
            text = format(value, chart.digits) if value else ""
            axes.text(x, y, text, ha="center", va="center", color=colour, size=7)
    _label_across(axes, across)
    step = len(down) // 30 + 1
    axes.set_yticks(range(0, len(down), step), down[::step])
    axes.set_xlabel(chart.columns[0].replace("_", " "))
