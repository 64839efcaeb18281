"""What the server or libpq reported, as one message with the cause and the next step."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from sqlalchemy import URL
from sqlalchemy.exc import DBAPIError

from featurestore.db.connections.urls import url_text
from featurestore.errors import (
    FeatureStoreError,
    NotAllowedError,
    TimeLimitError,
    UnavailableError,
    excerpt,
)

# A connection may be lost just after its commit.
_LOST = "The work was done whole or not at all. Check that the server is running, and try again."
# PgBouncer gives all its errors one SQLSTATE, so their text tells them apart.
_POOLER_STEPS = {
    "query_wait_timeout": "The pooler had no free connection. Give its pool at least 3.",
    "transaction blocks not allowed in statement pooling mode": "Use transaction or session mode.",
    "no such database": "Check the database's name, and that the pooler's settings list it.",
    "unsupported startup parameter": "The pooler refuses it. Remove it from the URL or PGOPTIONS.",
}

# A failure to connect has no SQLSTATE, only its text. The first match wins.
_CONNECTING = {
    "certificate": "Check sslmode and sslrootcert in the URL, and the host's name.",
    **_POOLER_STEPS,
    "password": "Check the user name and the password, in the URL, PGPASSWORD or ~/.pgpass.",
    'role "': "Check the user name in the URL.",
    "no encryption": "Add sslmode=require to the URL, or ask the administrator to let you in.",
    "pg_hba.conf": "Ask the server's administrator to let this user in from this machine.",
    "SSL": "Check sslmode in the URL.",
    "permission denied for database": "Ask the database's owner to GRANT CONNECT on it.",
    "does not exist": "Check the database's name, or create it with: createdb -E UTF8 NAME",
    "too many": "Close some connections, or raise the server's max_connections.",
    "connection slots": "Close some connections, or raise the server's max_connections.",
    "the database system is": "Try again in a moment.",
    "invalid": "Correct that part of the URL.",
    "bad value": "Correct that part of the URL.",
    "": "Check the host and the port, and that the server is running.",
}

# By SQLSTATE, or by its class.
_NEXT_STEPS = {
    "08": _LOST,
    "25006": "This connection is read-only. Connect to the primary server, as the store's owner.",
    "2BP01": "Nothing was changed. Drop or change the objects that depend on it, and try again.",
    "40": "Nothing was changed. Try again.",
    "42501": "Connect as the store's owner, or ask the owner for that privilege.",
    "53100": "Free some disk space on the server, and try again. Unfinished work was rolled back.",
    "53200": "The server is short of memory. Lower its work_mem, or work on less at once.",
    "55P03": "Nothing was changed. End the transaction that holds the lock, and try again.",
    "57014": "If a time limit stopped it, raise this role's statement_timeout.",
    "57P01": _LOST,
    "57P02": _LOST,
}
_ERROR_CLASSES = {
    **dict.fromkeys(("08", "40", "53", "55P03", "57"), UnavailableError),
    **dict.fromkeys(("25006", "42501"), NotAllowedError),
    "57014": TimeLimitError,
}


@contextmanager
def connecting(url: URL) -> Iterator[None]:
    """Turn a failure to connect into a FeatureStoreError."""
    try:
        yield
    except (DBAPIError, psycopg.Error) as error:
        raise cannot_connect(error, url) from None


@contextmanager
def explained() -> Iterator[None]:
    """Turn a statement's failure into a FeatureStoreError."""
    try:
        yield
    except (DBAPIError, psycopg.Error) as error:
        raise explain(error) from error
    except UnicodeEncodeError as error:
        raise FeatureStoreError(f"{excerpt(error.object)} is not valid Unicode text.") from error


def cannot_connect(error: DBAPIError | psycopg.Error, url: URL) -> FeatureStoreError:
    # libpq repeats itself for each address that it tried. The server's own message is best.
    lines = str(_original(error)).strip().split("\n")
    line = next((line for line in lines if "FATAL:" in line), lines[0])
    cause = line.rpartition("FATAL:")[2].rpartition("failed:")[2].strip()
    step = next(step for sign, step in _CONNECTING.items() if sign in cause)
    return UnavailableError(f"Cannot connect to {url_text(url)}: {_sentence(cause)} {step}")


def explain(error: DBAPIError | psycopg.Error) -> FeatureStoreError:
    """The error for a statement that failed. It never quotes the statement or its parameters."""
    original = _original(error)
    state, report = original.sqlstate or "", original.diag
    message = report.message_primary or str(original).strip().split("\n")[0]
    kind = _ERROR_CLASSES.get(state) or _ERROR_CLASSES.get(state[:2], FeatureStoreError)
    if state[:2] in ("22", "P0"):
        # Our own SQL raises these, already worded for the user.
        parts = [message, report.message_hint]
    elif not state and isinstance(original, psycopg.OperationalError):
        parts = [f"The connection to the server was lost: {message}", _LOST]
        kind = UnavailableError
    else:
        step = _POOLER_STEPS.get(message) or _NEXT_STEPS.get(state) or _NEXT_STEPS.get(state[:2])
        step = step or report.message_hint
        parts = [f"PostgreSQL reports: {message}", report.message_detail, step]
    *first, last = filter(None, parts)
    return kind(" ".join([*map(_sentence, first), last]))


def _original(error: DBAPIError | psycopg.Error) -> psycopg.Error:
    original = error.orig if isinstance(error, DBAPIError) else error
    assert isinstance(original, psycopg.Error)
    return original


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."
