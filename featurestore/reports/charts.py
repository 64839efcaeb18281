"""What a chart, a filter and a dashboard are. Superset and the HTML report both draw them."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Chart:
    """A query on one view of the reports schema, and how to show it.

    A table lists `columns`. Every other kind shows the aggregate `value` for each group of
    `columns`: none for a number; a category for a ranking; a category and a series for bars; a bin
    and a series for a histogram; and a row and a column for a matrix.
    """

    kind: Literal["number", "table", "bars", "ranking", "histogram", "matrix"]
    title: str
    view: str
    columns: tuple[str, ...] = ()
    value: str = ""
    # What the value measures, which is the title of its axis.
    unit: str = ""
    about: str = ""
    where: str = "TRUE"
    # A table's order. A leading minus means descending.
    order: tuple[str, ...] = ()
    limit: int | None = 5000
    # The value's format, in a form that Python and D3 read alike.
    digits: str = ",.0f"
    # The end of the value's axis, if it is fixed.
    maximum: float | None = None
    # The filters that apply to it, besides the dashboard's common ones.
    filters: tuple[str, ...] = ()
    # Twelfths of the page's width, and Superset's rows of 8 pixels.
    width: int = 6
    height: int = 50
    when_empty: str = "Nothing to show."
    # The topic in reports.findings that says why it is empty, if there is such a finding.
    topic: str = ""

    def heading(self, column: str) -> str:
        """The name that a person sees for one of its columns."""
        if self.kind == "matrix" and column == "label":
            return "true label"
        return heading(column)


@dataclass(frozen=True)
class Filter:
    """A choice of one value of `column`. The view suggests values, and any other can be typed."""

    column: str
    title: str
    view: str
    required: bool = True
    # Whether it applies to every chart, or only to those that name it.
    common: bool = True
    # The filter that narrows its suggestions.
    parent: str | None = None


@dataclass(frozen=True)
class Dashboard:
    title: str
    charts: tuple[Chart, ...]
    filters: tuple[Filter, ...] = ()


# Columns that hold a share, and are shown as percentages.
SHARES = frozenset({"share", "explained", "accuracy", "shared_translations"})

_HEADINGS = {
    "bin_start": "value of the feature (start of the bin)",
    "count_x": "with x",
    "count_y": "with y",
    "deviation": "standard deviation",
    "explained": "variance explained",
    "feature_group": "group of features",
    "lin": "Lin",
    "macro_f1": "macro F1",
    "predicted": "predicted label",
    "set_name": "set",
    "weighted_f1": "weighted F1",
    "wordnet": "WordNet",
}


def heading(column: str) -> str:
    return _HEADINGS.get(column, column.replace("_", " "))
