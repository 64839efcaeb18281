"""Responses: JSON, and pages in which every value is escaped."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic_core import to_json
from starlette.responses import HTMLResponse, Response

from featurestore.classifier.explanation import Reason
from featurestore.readers.thesauri.concepts import RELATION_OF_LABEL

# Sentences are stored as tokens, with a space before each.
_SPACE_BEFORE_PUNCTUATION = re.compile(
    r" (?=[.,;:?!)](?: |$)|n't\b|'(?:s|m|re|ve|d|ll)\b)|(?<=\() "
)
_AROUND_PHRASE = 110
_LONGEST_SENTENCE = 420


def as_json(content: Any) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")


def page(template: str, values: Mapping[str, Any]) -> Response:
    return HTMLResponse(_templates.get_template(template).render(values).encode(errors="replace"))


def link(path: str, **query: Any) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{path}?{given}" if given else path


def marked(sentence: str, *phrases: str) -> list[tuple[str, bool]]:
    """A sentence in pieces, each with whether it is one of the phrases. A long one is cut."""
    # A corpus may have split a word, as in wild - type.
    spelled = (
        " ?".join(map(re.escape, phrase.replace(" ", "")))
        for phrase in sorted(phrases, key=len, reverse=True)
    )
    pieces = re.split(rf"(?<!\w)({'|'.join(spelled)})(?!\w)", sentence, flags=re.IGNORECASE)
    if len(sentence) > _LONGEST_SENTENCE:
        if len(pieces[0]) > _AROUND_PHRASE and len(pieces) > 1:
            pieces[0] = "…" + pieces[0][-_AROUND_PHRASE:]
        if len(pieces[-1]) > _AROUND_PHRASE:
            pieces[-1] = pieces[-1][:_AROUND_PHRASE] + "…"
    closed_up = (_SPACE_BEFORE_PUNCTUATION.sub("", piece) for piece in pieces)
    return [(piece, place % 2 == 1) for place, piece in enumerate(closed_up) if piece]


def by_topic(
    reasons: Iterable[Reason], topics: Mapping[str, str]
) -> list[tuple[str, float, list[Reason]]]:
    """Each topic of feature groups, with its summed effect and its reasons, strongest first."""
    parts: dict[str, list[Reason]] = {}
    for reason in reasons:
        parts.setdefault(topics.get(reason.group, reason.group), []).append(reason)
    summed = [(topic, sum(part.effect for part in own), own) for topic, own in parts.items()]
    return sorted(summed, key=lambda found: -abs(found[1]))


def percent(share: float) -> str:
    """Rounding never turns a doubt into a certainty."""
    return ">99%" if 0.995 <= share < 1 else "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def number(value: float | None) -> str:
    if value is None:
        return "no data"
    return f"{int(value):,}" if float(value).is_integer() else f"{value:.4g}"


def path_steps(path: str) -> list[tuple[str, str]]:
    """A dependency path in pieces, each with its kind: word, up or down."""
    kinds = {"<": "up", ">": "down"}
    return [
        (piece[1:-1], kinds[piece[0]]) if place % 2 else (piece, "word")
        for place, piece in enumerate(re.split(r" (<[^ ]+<|>[^ ]+>) ", path))
    ]


_templates = Environment(
    loader=PackageLoader("featurestore.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"link": link, "relation_names": RELATION_OF_LABEL}
_templates.filters |= {f.__name__: f for f in (marked, by_topic, percent, number, path_steps)}
