"""The errors that featurestore raises. Each gives the cause and, where it can, the next step."""

import logging
from importlib import import_module
from os import PathLike
from types import ModuleType

# Messages that are not errors. With logging left unconfigured, they go to standard error.
notices = logging.getLogger("featurestore")


class FeatureStoreError(Exception):
    """The base of every error that featurestore raises on purpose."""


class InputError(FeatureStoreError):
    """A file, or one line of it, is not what its format requires."""

    def __init__(self, path: str | PathLike[str], line: int | None, problem: str) -> None:
        super().__init__(path, line, problem)
        self.path, self.line, self.problem = path, line, problem

    def __str__(self) -> str:
        place = f"{self.path}" if self.line is None else f"{self.path}, line {self.line}"
        return f"{place}: {self.problem}"


class UnavailableError(FeatureStoreError):
    """The database cannot be reached, or cannot do the work just now. Trying again may succeed."""


class TimeLimitError(FeatureStoreError):
    """A query was stopped, usually by a time limit."""


class NotAllowedError(FeatureStoreError):
    """This login lacks a privilege, or the connection only reads."""


def excerpt(value: object, width: int = 60) -> str:
    """Quote a bad value for a message: short, and with control characters made visible."""
    text = str(value)
    return repr(text if len(text) <= width else text[:width] + "…")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a library that only one of the package's extras installs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise FeatureStoreError(
            f"This needs {module}, which the '{extra}' extra installs. In the project's folder, "
            f'run: pip install ".[{extra}]"'
        ) from error
