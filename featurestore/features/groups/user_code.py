"""Users' Python code: a version that follows what it does, and its failures as messages."""

import dis
import hashlib
import inspect
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from types import CodeType, FunctionType
from typing import Any

import psycopg
from sqlalchemy.exc import DBAPIError

from featurestore.errors import FeatureStoreError


def code_version(function: Callable[..., Any]) -> str:
    """A hash of the code, and of the constants and the functions of its own file that it names."""
    return hashlib.sha256(_describe(function, set()).encode()).hexdigest()[:12]


def source_file(function: Callable[..., Any]) -> str | None:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code.co_filename if code else None


@contextmanager
def blaming(what: str, file: str | None) -> Iterator[None]:
    """Turn a failure of the code in `file` into an error that names its line."""
    try:
        yield
    except (FeatureStoreError, DBAPIError, psycopg.Error, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        if isinstance(error, SyntaxError) and error.filename == file:
            lines.append(error.lineno)
        place = f" at {file}, line {lines[-1]}" if lines else ""
        raise FeatureStoreError(f"{what} failed{place}: {type(error).__name__}: {error}") from error


def _describe(value: object, seen: set[object]) -> str:
    if isinstance(value, str | bytes | int | float | None):
        return repr(value)
    if isinstance(value, tuple):
        return repr([_describe(item, seen) for item in value])
    if isinstance(value, frozenset):
        return repr(sorted(_describe(item, seen) for item in value))
    if isinstance(value, partial):
        return _describe((value.func, value.args, *sorted(value.keywords.items())), seen)
    if isinstance(value, CodeType):
        return _describe((value.co_code, value.co_names, value.co_consts), seen)
    if callable(value) and isinstance(function := inspect.unwrap(value), FunctionType):
        return _describe_function(function, seen)
    # Lists, dicts and other objects may be caches, which differ from one run to the next.
    return ""


def _describe_function(function: FunctionType, seen: set[object]) -> str:
    if function in seen:
        return function.__name__
    seen.add(function)
    text, constants = _read(function.__code__)
    known = function.__globals__ | dict(_enclosed(function))
    named = [known[name] for name in constants if name in known]
    own = [value for value in named if not _is_imported(value, function)]
    defaults = (function.__defaults__, *sorted((function.__kwdefaults__ or {}).items()))
    return _describe((text, defaults, *own), seen)


@lru_cache(maxsize=1024)
def _read(code: CodeType) -> tuple[str | CodeType, list[str]]:
    """Its source, before the file can change, and the outer names that it reads but never sets."""
    steps = list(_instructions(code))
    read = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"} | set(code.co_freevars)
    written = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    try:
        return inspect.getsource(code), sorted(read - written)
    except OSError:  # Typed at a prompt.
        return code, sorted(read - written)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _enclosed(function: FunctionType) -> Iterator[tuple[str, object]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # Not assigned yet.
            yield name, cell.cell_contents


def _is_imported(value: object, user: FunctionType) -> bool:
    if isinstance(value, partial) or not callable(value):
        return False
    return getattr(value, "__module__", None) != user.__module__
