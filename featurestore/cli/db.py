"""Commands: db and doctor."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from featurestore.cli.common import note, open_store, print_table, say
from featurestore.cli.options import AsJson
from featurestore.errors import FeatureStoreError

if TYPE_CHECKING:
    from featurestore.db.server.embedded import EmbeddedServer

app = typer.Typer()
db = typer.Typer(no_args_is_help=True, help="Run the store: its server, readers and backups.")
app.add_typer(db, name="db")


@db.command()
def url(context: typer.Context) -> None:
    """Print the store's URL, without its password, for psql and other tools."""
    say(open_store(context).url)


@db.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def shell(context: typer.Context) -> None:
    """Open psql on the store. Further arguments, such as -c 'SELECT 1', go to psql."""
    from featurestore.db.server.clients import become_psql

    become_psql(open_store(context).engine.url, context.args)


@db.command()
def start(
    context: typer.Context,
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="Also listen on this port of 127.0.0.1, for readers."),
    ] = None,
) -> None:
    """Start the embedded server. Other commands do that too, when they need it."""
    server = _embedded(context)
    if not server.start(port):
        say("The embedded server is already running.")
    if server.port:
        say(
            f"It listens on 127.0.0.1:{server.port} until it stops. A login there needs a "
            "password: make one with `featurestore db create-reader ROLE`."
        )


@db.command()
def stop(context: typer.Context) -> None:
    """Stop the embedded server. Work that is under way is rolled back."""
    stopped = _embedded(context).stop()
    say("Stopped the embedded server." if stopped else "The embedded server is not running.")


@db.command()
def upgrade(context: typer.Context) -> None:
    """Bring the store to this version of featurestore. Your own views and grants stay."""
    from featurestore.api import FeatureStore
    from featurestore.installation import known_revisions

    before, now = FeatureStore.upgrade(context.obj), known_revisions()[-1]
    if before is None:
        say(f"Created the store, at format version {now}.")
    elif before == now:
        say(f"The store is at format version {now}, and its functions and views are up to date.")
    else:
        say(f"Upgraded the store from format version {before} to {now}.")


@db.command()
def create_reader(
    context: typer.Context,
    role: Annotated[str, typer.Argument(help="The new login's name.")],
    timeout: Annotated[
        int, typer.Option(min=1, max=2_000_000, help="Seconds after which its statements stop.")
    ] = 60,
    reset: Annotated[
        bool, typer.Option("--reset", help="Give an earlier reader a new password.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Make a login that can read everything, now and later, and change nothing."""
    store = open_store(context)
    reader = store.create_reader(role, timeout=timeout, reset=reset)
    if as_json:
        say(json.dumps(asdict(reader)))
    else:
        say(f"Role:     {reader.role}\nPassword: {reader.password}\nURL:      {reader.url}")
        note("The password is shown only now.")
    if not urlsplit(reader.url).hostname:
        note(
            "This URL names a socket, which other tools and users may not reach. To open a port "
            "on the embedded server, run: featurestore db start --port 5433"
        )


@db.command()
def backup(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="The file to write, such as store.dump.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
) -> None:
    """Write the whole database to one file, as of one moment, while work goes on."""
    from featurestore.db.admin.backup import backup
    from featurestore.db.database import unchecked

    # Not opened as a store, so that one of an older format can be backed up before its upgrade.
    with unchecked(context.obj) as database:
        size = backup(database, file, overwrite=overwrite)
    say(f"Wrote {file} ({size / 1e6:,.1f} MB).")


@db.command()
def restore(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A file from `db backup`.")],
) -> None:
    """Restore a backup into a new database, all or nothing. It never overwrites a store."""
    from featurestore.api import FeatureStore

    FeatureStore.restore(file, context.obj)
    say(f"Restored {file}. Logins are not in a backup: make readers with `db create-reader`.")


@app.command()
def doctor(context: typer.Context, as_json: AsJson = False) -> None:
    """Check the installation, the server and the store's integrity. It changes nothing."""
    from featurestore.db.admin.doctor import examine

    findings = examine(context.obj)
    if as_json:
        say(json.dumps([asdict(finding) for finding in findings]))
    else:
        rows = [(finding.check, finding.status, finding.detail) for finding in findings]
        print_table(["check", "status", "detail"], rows)
    if any(finding.status == "fault" for finding in findings):
        raise typer.Exit(1)


def _embedded(context: typer.Context) -> EmbeddedServer:
    from featurestore.db.connections.urls import given_url
    from featurestore.db.server.embedded import EmbeddedServer

    if context.obj is not None:
        raise FeatureStoreError("This command is for the embedded server. Leave out --db.")
    if given_url(None):
        note("This is about the embedded server. Other commands use FEATURESTORE_URL instead.")
    return EmbeddedServer()
