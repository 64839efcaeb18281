"""How a command ends: the one place where an error becomes a message."""

import io
import logging
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from featurestore.cli.common import note
from featurestore.errors import FeatureStoreError

# The exit statuses that a shell reports for SIGINT and SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def run_to_the_end(command: Callable[[], object]) -> None:
    """Run a command and exit. FEATURESTORE_TRACEBACK shows where an error arose."""
    _prepare_output()
    interruptions = _record_interruptions()
    try:
        try:
            command()
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except Exception as error:
        if os.environ.get("FEATURESTORE_TRACEBACK"):
            raise
        # After Ctrl-C, a library may raise an error of its own, which would only mislead.
        if interruptions:
            sys.exit(_INTERRUPTED)
        _discard_output()
        if isinstance(error, BrokenPipeError) or isinstance(error.__cause__, BrokenPipeError):
            sys.exit(_PIPE_CLOSED)
        with suppress(OSError):
            note(f"Error: {_message(error)}")
        sys.exit(1)


def _message(error: Exception) -> str:
    if isinstance(error, FeatureStoreError):
        return str(error)
    if isinstance(error, MemoryError):
        return "This machine ran out of memory. Free some, or work on less at once."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return (
        f"featurestore did not expect this {type(error).__name__}: {str(error)[:500]}\n"
        "Please report it, with what the command prints when FEATURESTORE_TRACEBACK=1 is set."
    )


def _prepare_output() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # These log a traceback when they cannot clean up a lost connection, which is reported anyway.
    for library in ("sqlalchemy", "psycopg"):
        logging.getLogger(library).addHandler(logging.NullHandler())


def _record_interruptions() -> list[int]:
    """The first Ctrl-C lets a command clean up. A second one ends it at once, which is safe too."""
    received: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)
        raise KeyboardInterrupt

    def unraisable(report: sys.UnraisableHookArgs) -> None:
        # Python drops an exception that arrives while an object is being freed.
        if report.exc_type is KeyboardInterrupt:
            signal.raise_signal(signal.SIGINT)
        elif not received:
            sys.__unraisablehook__(report)

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
        sys.unraisablehook = unraisable
    return received


def _discard_output() -> None:
    """Stop Python from flushing standard output at exit, which would fail again."""
    with suppress(OSError, AttributeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
