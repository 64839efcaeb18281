"""A pair's features as those of its reverse. The columns' names say which is which."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from featurestore.classifier.estimators.examples import Array, Examples

_COUNTERPARTS = {
    "x": "y",
    "forward": "reverse",
    "holonym": "meronym",
    "xiny": "yinx",
    "numx": "numy",
    "xmin": "ymin",
    "xmax": "ymax",
    "xmean": "ymean",
}
_COUNTERPARTS |= {second: first for first, second in _COUNTERPARTS.items()}
# These have a direction and no counterpart, or need tags.
_ONE_WAY = (
    *("wn_cause", "wn_entailment", "wn_pertainym", "wn_also_see", "lap_only_diff", "dist_diff"),
    *("dist_weeds", "dist_clarke", "dist_balprec", "inc_", "ppdb_", "lex_pos", "lex_coarsepos"),
)


def can_be_mirrored(column: str) -> bool:
    return not column.startswith(_ONE_WAY)


def swapped(examples: Examples, chosen: Array) -> Examples:
    """The examples, with the sides of the chosen pairs exchanged."""
    dense = examples.dense.copy()
    dense[chosen] = dense[chosen][:, _counterparts(examples.columns)]
    x, y = np.where(chosen, [examples.y, examples.x], [examples.x, examples.y])
    return replace(examples, x=x, y=y, dense=dense)


@lru_cache(maxsize=16)
def _counterparts(columns: tuple[str, ...]) -> Array:
    """For each column, the place of the one that holds its value when the sides are swapped."""
    places = {column: place for place, column in enumerate(columns)}
    swapped = ("_".join(_COUNTERPARTS.get(part, part) for part in c.split("_")) for c in columns)
    return np.array([places.get(name, own) for own, name in enumerate(swapped)])
