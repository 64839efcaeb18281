"""Failures of users' Python code, as messages that name the line."""

import inspect
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from sqlalchemy.exc import DBAPIError

from featurestore.errors import FeatureStoreError


def source_file(function: Callable[..., Any]) -> str | None:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code.co_filename if code else None


@contextmanager
def blaming(what: str, file: str | None) -> Iterator[None]:
    """Turn a failure of the code in `file` into an error that names its line."""
    try:
        yield
    except FeatureStoreError, DBAPIError, psycopg.Error, MemoryError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        if isinstance(error, SyntaxError) and error.filename == file:
            lines.append(error.lineno)
        place = f" at {file}, line {lines[-1]}" if lines else ""
        raise FeatureStoreError(f"{what} failed{place}: {type(error).__name__}: {error}") from error
