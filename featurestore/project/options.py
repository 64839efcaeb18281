"""The options that an entry takes, which are the parameters of the store's method for it."""

import inspect
import re
from annotationlib import Format, get_annotations
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from featurestore.errors import excerpt

# `apply` gives these itself.
_SUPPLIED = {"self", "name", "replace", "drop_missing", "progress", "report"}
# These say where and how the work is done. No value depends on them.
RUNNING = {"scheduler", "replicas", "resume"}

# The words in an annotation that admit each of TOML's types, and what to call that type.
_TYPES: dict[type, tuple[set[str], str]] = {
    str: ({"str", "Literal", "Names", "Paths", "PathLike", "Scheduler"}, "text in quotes"),
    bool: ({"bool"}, "true or false"),
    float: ({"float"}, "a number"),
    int: ({"int"}, "a whole number"),
    list: ({"Sequence", "Iterable", "Collection", "list", "tuple", "Names", "Paths"}, "a list"),
    dict: ({"Mapping", "dict"}, "a table"),
}


@dataclass(frozen=True)
class Option:
    """`parameter` is its name in the method, and `annotation` its type there, as text."""

    parameter: str
    annotation: str
    default: Any = None
    # It names files or folders, which must exist.
    is_input: bool = False

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    def is_default(self, value: Any) -> bool:
        default = list(self.default) if isinstance(self.default, tuple) else self.default
        return bool(value == default)

    def problem(self, value: Any) -> str | None:
        """Why the value does not have this option's type, if it does not."""
        allowed = _admitted(re.sub(r"\[.*?\]+", "", self.annotation))
        if not allowed:
            return None
        if not _is_one_of(value, allowed):
            return f"expected {_described(allowed)}, found {_shown(value)}"
        if isinstance(value, list | dict):
            inner = _admitted("".join(re.findall(r"\[.*?\]", self.annotation))) or [str]
            for item in value.values() if isinstance(value, dict) else value:
                if not _is_one_of(item, inner):
                    return f"expected each item to be {_described(inner)}, found {_shown(item)}"
        return None


def parameters_of(method: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Their annotations stay text, since some name types that only the type checker imports."""
    return inspect.signature(method, annotation_format=Format.STRING).parameters


def options_of(method: Callable[..., Any]) -> dict[str, Option]:
    options = {}
    for name, parameter in parameters_of(method).items():
        if name not in _SUPPLIED and parameter.kind is not parameter.VAR_KEYWORD:
            options[name] = Option(name, str(parameter.annotation), parameter.default)
    return options


def source_methods(store_class: type) -> dict[str, str]:
    """The name of the method for each kind of source. Derived kinds have no `load_` in theirs."""
    methods = {}
    for name, method in inspect.getmembers(store_class, inspect.isfunction):
        result = get_annotations(method, format=Format.STRING).get("return", "")
        if "LoadResult" in result and name[0] != "_":
            methods[re.sub("^(load|index)_", "", name)] = name
    return methods


def choices(given: object, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    known = sorted(known)
    hints = [f"Did you mean {near}? " for near in get_close_matches(str(given), known, 1)]
    return f"{''.join(hints)}Choose from: {', '.join(known) or 'none'}"


def _admitted(annotation: str) -> list[type]:
    words = set(re.findall(r"\w+", annotation))
    return [kind for kind, (names, _) in _TYPES.items() if words & names]


def _is_one_of(value: Any, kinds: list[type]) -> bool:
    return type(value) in kinds or (type(value) is int and float in kinds)


def _described(kinds: list[type]) -> str:
    return " or ".join(_TYPES[kind][1] for kind in kinds)


def _shown(value: Any) -> str:
    if isinstance(value, list | dict):
        return _TYPES[type(value)][1]
    return excerpt(value) if isinstance(value, str) else str(value).lower()
