"""A Python group's version: a hash of its source, and of all that the source names.

That covers the user's own functions, classes and modules, the values of constants, and data files.
It leaves out what differs between two runs of the same code: whatever the code itself changes,
such as a cache, and the insides of libraries' objects. The sample in `evidence` covers those.
"""

import hashlib
import inspect
import os
import re
import site
import sys
import sysconfig
import weakref
from annotationlib import Format
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date, timedelta
from enum import Enum
from functools import cache, cached_property, lru_cache, partial
from importlib import import_module
from importlib.util import find_spec
from numbers import Number
from pathlib import Path, PurePath
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from featurestore.lineage.source_text import Usage, source_text

# A collection with more items, nested ones included, is hashed again only when it is replaced or
# changes size. Each group keeps those that its last walk met, and the usage that followed each.
_LARGE = 10_000
type _Hashes = dict[tuple[int, int, str], tuple[object, str, Usage]]
_large_hashes: dict[int, _Hashes] = {}
_MAX_DEPTH = 60
_FILE_NAME = re.compile(r"[^\n\0]{1,1000}\.\w{1,10}")


def code_version(function: Callable[..., Any]) -> str:
    return _hash(_follow(function)[0])[:16]


def takes_connection(function: Callable[..., Any]) -> bool:
    # Its annotations may name types that only a type checker imports, so they are not evaluated.
    return "connection" in inspect.signature(function, annotation_format=Format.STRING).parameters


def queries_in(function: Callable[..., Any]) -> str | None:
    """The strings that look like SQL, if the function takes a connection."""
    if not takes_connection(function):
        return None
    strings = sorted(_follow(function)[1].strings)
    return "\n".join(s for s in strings if re.search(r"(?i)\b(select|from|join)\s", s)) or None


def _follow(function: Callable[..., Any]) -> tuple[str, _Walk]:
    """Walk until no more code is found, since a helper may show that a constant is a cache."""
    usage = Usage()
    hashes: _Hashes = {}
    while True:
        walk = _Walk(usage, function, _large_hashes.get(id(function), {}), hashes)
        description = walk.describe(function)
        if walk.usage == usage:
            break
        usage = walk.usage
    with suppress(TypeError):  # Some callables allow no weak reference.
        if id(function) not in _large_hashes:
            weakref.finalize(function, _large_hashes.pop, id(function), None)
        _large_hashes[id(function)] = hashes
    return description + walk.joined_files(), walk


class _Walk:
    """Describes values as text. The empty text stands for one that is not followed."""

    def __init__(self, usage: Usage, root: Any, earlier: _Hashes, hashes: _Hashes) -> None:
        self.usage, self._root = usage, root
        self._earlier, self._hashes = earlier, hashes
        self._root_file = getattr(
            getattr(inspect.unwrap(root), "__code__", None), "co_filename", ""
        )
        self._depth = self._open_collections = self._items_seen = 0
        self._folders: set[str] = set()
        self.strings: set[str] = set()
        # By id. Each value is kept, so that its id is not used again.
        self._seen: dict[int, tuple[object, str]] = {}

    def describe(self, value: Any, mutated: bool = False) -> str:
        if isinstance(value, str | PurePath):
            return self._text(value)
        if isinstance(value, Enum):
            return f"{value.name}={self.describe(value.value)}"
        if isinstance(value, Number | bytes | range | slice | date | timedelta | None):
            return (
                "" if value is None else f"<{value}>" if isinstance(value, Number) else repr(value)
            )
        if isinstance(value, re.Pattern):
            return f"{value.flags}:{self.describe(value.pattern)}"
        if mutated and isinstance(value, Iterable) and not isinstance(value, frozenset):
            return ""
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "cycle"
            self._depth += 1
            description = self._object(value) if self._depth <= _MAX_DEPTH else ""
            self._depth -= 1
            self._seen[id(value)] = value, description and _hash(description)
        return self._seen[id(value)][1]

    def joined_files(self) -> str:
        """The files that the code names by a folder and a name, as in DATA / "words.txt"."""
        names = [name for name in self.strings if _FILE_NAME.fullmatch(name)]
        paths = [os.path.join(folder, name) for folder in self._folders for name in names]
        return repr(sorted({self._content(path) for path in paths} - {""}))

    def _object(self, value: Any) -> str:
        if isinstance(value, FunctionType) and (
            value is self._root
            or value.__code__.co_filename == self._root_file
            or _is_users_file(value.__code__.co_filename)
        ):
            return self._function(value)
        if isinstance(value, ModuleType):
            return self._attributes(vars(value)) if _is_users(value.__name__) else value.__name__
        if isinstance(value, type):
            if not _is_users(value.__module__):
                return value.__name__
            return self._attributes(vars(value), methods=True) + self.describe(value.__bases__)
        if isinstance(value, partial):
            return self.describe((value.func, value.args, value.keywords))
        if isinstance(value, MethodType):
            return self.describe((value.__func__, value.__self__))
        if isinstance(value, BuiltinMethodType):
            owner = None if isinstance(value.__self__, ModuleType) else value.__self__
            return value.__name__ + self.describe(owner, value.__name__ in ("append", "setdefault"))
        if isinstance(value, property | cached_property):
            return self.describe(value.fget if isinstance(value, property) else value.func)
        if isinstance(value, list | tuple | set | frozenset | dict) or (
            type(value).__module__.startswith(("numpy", "pandas")) and hasattr(value, "shape")
        ):
            return self._collection(value)
        if _is_users(type(value).__module__) or isinstance(value, SimpleNamespace):
            slots = inspect.getmembers_static(type(value), inspect.ismemberdescriptor)
            own = {name: getattr(value, name, None) for name, _ in slots if name[:2] != "__"}
            for name, attribute in getattr(value, "__dict__", {}).items():
                if not isinstance(getattr(type(value), name, None), cached_property):
                    own[name] = attribute
            return self.describe(type(value)) + self._attributes(own)
        # Wrappers: functools' and staticmethod, numpy.vectorize, and another feature group.
        for name in ("__wrapped__", "pyfunc", "function"):
            if callable(inspect.getattr_static(value, name, None)) or (
                isinstance(value, staticmethod | classmethod)
            ):
                return self.describe(getattr(value, name))
        return str(getattr(value, "__name__", "")) if callable(value) else ""

    def _function(self, function: FunctionType) -> str:
        code = function.__code__
        source = source_text(code, code.co_filename)
        self.usage |= source.usage
        known = function.__globals__
        named = {name: known[name] for name in source.global_names if name in known}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # Not assigned yet.
                named[name] = cell.cell_contents
        parameters = reversed(code.co_varnames[: code.co_argcount])
        named |= zip(parameters, reversed(function.__defaults__ or ()), strict=False)
        named |= function.__kwdefaults__ or {}
        for module in source.imports:
            with suppress(ImportError, ValueError):
                found = find_spec(module.partition(".")[0])
                if found and found.has_location and _is_users_file(str(found.origin)):
                    named[f"import {module}"] = import_module(module)
        if file := named.pop("__file__", None):
            self._folders.add(os.path.dirname(file))
        named.pop("__name__", None)
        return repr((source.syntax, [self._text(s) for s in source.strings], self._named(named)))

    def _attributes(self, attributes: Mapping[str, Any], methods: bool = False) -> str:
        """Those that the code names and, with `methods`, the special methods that a user wrote."""
        chosen = {}
        for name, value in attributes.items():
            if not name.startswith("__"):
                if f".{name}" in self.usage.read:
                    chosen[f".{name}"] = value
            elif methods and isinstance(value, FunctionType) and name != "__annotate_func__":
                code = value.__code__
                if (
                    _is_users_file(code.co_filename)
                    and source_text(code, code.co_filename).is_known
                ):
                    chosen[f".{name}"] = value
        return self._named(chosen)

    def _named(self, values: Mapping[str, Any]) -> str:
        parts = []
        for name in sorted(values):
            # A module's attribute is a global name to the module's own functions.
            spellings = (name, name.lstrip("."), f".{name}")
            if self.usage.assigned.isdisjoint(spellings):
                mutated = any(map(self.usage.may_mutate, spellings))
                if description := self.describe(values[name], mutated):
                    parts.append((name, description))
        return repr(parts)

    def _collection(self, value: Any) -> str:
        size = int(getattr(value, "size", None) or 0) if hasattr(value, "shape") else len(value)
        key = id(value), size, self.usage.digest
        if key not in self._earlier:
            before = self._items_seen
            self._open_collections += 1
            description = _hash(self._items(value))
            self._open_collections -= 1
            self._items_seen += size
            if self._items_seen - before <= _LARGE:
                return description
            self._items_seen = before
            self._hashes[key] = value, description, self.usage
        else:
            self._hashes[key] = self._earlier[key]
        _, description, self.usage = self._hashes[key]
        return description

    def _items(self, value: Any) -> str:
        def item(one: Any) -> str:
            # Looking on disk for every word of a long list would be slow.
            return repr(one) if type(one) is str and len(value) > 16 else self.describe(one)

        if isinstance(value, dict):
            pairs: Iterable[Any] = value.items()
            if isinstance(value, defaultdict):  # Reading a missing key adds it.
                if value.default_factory not in (int, float, str, list, set, dict):
                    return self.describe(value.default_factory)
                pairs = [
                    (key, one)
                    for key, one in pairs
                    if not isinstance(one, Number | str | list | set | dict) or one
                ]
            return repr(sorted((item(key), item(one)) for key, one in pairs))
        if hasattr(value, "iloc"):
            return self.describe((*value.axes, value.to_numpy()))
        if hasattr(value, "tolist"):
            if value.dtype.kind in "biufc" and hasattr(value, "tobytes"):
                return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
            return self.describe(value.tolist())
        if not isinstance(value, list | tuple | set | frozenset):
            return ""
        items = [item(one) for one in value]
        # A list of words is often made from a set, whose order differs in each process.
        unordered = isinstance(value, set | frozenset) or all(type(one) is str for one in value)
        return repr(sorted(items) if unordered else items)

    def _text(self, value: str | PurePath) -> str:
        """A data file is known by its content, so that a project can be moved."""
        text = str(value)
        if not self._open_collections:
            self.strings.add(text)
        if isinstance(value, PurePath) or _FILE_NAME.fullmatch(text) or os.path.isabs(text):
            if content := self._content(text):
                return content
            if not self._open_collections and len(text) > 1 and os.path.isdir(text):
                self._folders.add(text)
            if os.path.isabs(text) and len(text) > 1 and os.path.isdir(text):
                return ""
            if os.path.isabs(text) and os.path.isdir(os.path.dirname(text)):
                return repr(os.path.basename(text))
        # Alternatives in a pattern may also come from a set.
        return repr(sorted(re.split(r"(\(\?:|[|()])", text)) if "|" in text else text)

    def _content(self, path: str) -> str:
        # Code that writes files may be naming its own log or cache.
        if os.path.isfile(path) and not self.usage.writes_files:
            with suppress(OSError):
                status = os.stat(path)
                return _file_hash(os.path.abspath(path), status.st_size, status.st_ctime_ns)
        return ""


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


@lru_cache(maxsize=256)
def _file_hash(path: str, size: int, changed: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _is_users_file(file: str) -> bool:
    libraries = [
        *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
        *site.getsitepackages(),
    ]
    folders: list[str | Path] = [*libraries, site.getusersitepackages(), Path(__file__).parents[1]]
    return not file.startswith("<frozen") and not any(map(Path(file).is_relative_to, folders))


def _is_users(module_name: str) -> bool:
    """A script or a notebook counts as the user's, though it may have no file."""
    file = getattr(sys.modules.get(module_name), "__file__", None)
    if module_name in ("__main__", "<run_path>"):
        return True
    return _is_users_file(file) if file else module_name not in sys.modules
