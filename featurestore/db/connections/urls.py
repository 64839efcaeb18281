"""Parse and print database URLs. No message ever shows a password."""

import os
from urllib.parse import quote, unquote, urlencode

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from featurestore.errors import FeatureStoreError

_FORM = "Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE."
_SECRETS = ("password", "sslpassword")


def given_url(target: str | URL | None) -> URL | None:
    """The URL in `target`, or else in FEATURESTORE_URL. None stands for the embedded server."""
    if target == "":
        # Most likely an unset shell variable. Falling back would write to the wrong store.
        raise FeatureStoreError(f"The database URL is empty. {_FORM}")
    target = target or os.environ.get("FEATURESTORE_URL")
    return parse_url(target) if target else None


def parse_url(target: str | URL) -> URL:
    try:
        url = make_url(target.strip() if isinstance(target, str) else target)
    except ArgumentError, ValueError:
        # The parser's own message may quote the password.
        raise FeatureStoreError(f"The database URL cannot be read. {_FORM}") from None
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise FeatureStoreError(f"The URL is for {url.get_backend_name()}, not PostgreSQL. {_FORM}")
    if url.password and any(
        "@" in part for part in (url.host or "", url.database or "", *url.query)
    ):
        raise FeatureStoreError("The database URL has a second @. In a password, write it as %40.")
    if url.host and (host := unquote(url.host)).startswith("/"):
        url = url._replace(host=None).update_query_dict({"host": host})
    if "password" in url.query:
        # SQLAlchemy hides a password only in its usual place.
        url = url.set(password=url.normalized_query["password"][-1])
    return url.set(drivername="postgresql").difference_update_query(["password"])


def url_text(url: URL, *, password: bool = False) -> str:
    """The URL as both libpq and SQLAlchemy read it. The password is left out unless asked for."""
    url = url.set(drivername="postgresql")
    if not password:
        url = url._replace(password=None).difference_update_query(_SECRETS)
    elif url.password and not url.username:
        url = url.update_query_dict({"password": url.password})
    # SQLAlchemy writes a space as itself or as +, and libpq understands neither.
    query = urlencode(url.query, doseq=True, safe="/", quote_via=quote)
    place = url.set(query={}).render_as_string(hide_password=False).replace(" ", "%20")
    return f"{place}?{query}" if query else place
