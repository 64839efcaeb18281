"""What the tests of running a store share."""

import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
from sqlalchemy import make_url

from featurestore import FeatureStore
from featurestore.db.connections.urls import url_text

CORPUS = """\
1\tDogs\tdog\tNOUN\tNNS\t_\t2\tnsubj\t_\t_
2\tchase\tchase\tVERB\tVBP\t_\t0\troot\t_\t_
3\tcats\tcat\tNOUN\tNNS\t_\t2\tobj\t_\t_

"""
# The last word looks like the end of a COPY.
COUNTS = "dogs\t30\ncats\t20\ncafé\t5\n\\.\t2\n"


def run(url, statement, parameters=None):
    """The rows of a statement, on a connection of its own."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None


def changed(url, **parts):
    return url_text(make_url(url).set(**parts), password=True)


def command(*arguments, **environment):
    """Start the real command line."""
    return subprocess.Popen(
        [sys.executable, "-m", "featurestore", *map(str, arguments)],
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    out, err = process.communicate(timeout=300)
    return process.returncode, out, err


@contextmanager
def server_folder(mode):
    """A folder for servers that keep fsync on: in memory, where that costs nothing, if it fits."""
    roomy = os.path.isdir("/dev/shm") and shutil.disk_usage("/dev/shm").free > 2 << 30
    with tempfile.TemporaryDirectory(dir="/dev/shm" if roomy else "/tmp") as folder:
        os.chmod(folder, mode)
        yield Path(folder)


@contextmanager
def role_name(url):
    """A new name for a role, which is dropped afterwards with its grants in this database."""
    name = f"test_{uuid.uuid4().hex}"
    try:
        yield name
    finally:
        if run(url, "SELECT 1 FROM pg_roles WHERE rolname = %s", [name]):
            run(url, f"GRANT {name} TO CURRENT_USER; DROP OWNED BY {name}; DROP ROLE {name}")


def fill(url, folder):
    """A small store of the kinds of thing that must survive: sources, a set and a user's view."""
    (folder / "counts.txt").write_text(COUNTS, "utf-8")
    (folder / "corpus.conllu").write_text(CORPUS)
    with FeatureStore(url) as store:
        store.load_frequencies([folder / "counts.txt"])
        store.load_corpus([folder / "corpus.conllu"])
        store.materialize("pets", [("dogs", "cats", "chase"), ("cats", "dogs", "flee")])
    run(url, "INSERT INTO store.pairs (x, y) VALUES ('café', 'dogs')")
    run(url, "CREATE VIEW public.mine AS SELECT * FROM features.pairs")
    run(url, "GRANT SELECT ON public.mine, features.pairs TO PUBLIC")


def contents(url):
    """What a user sees of `fill`'s store."""
    return [
        run(url, "SELECT name, kind, checksum, row_counts FROM store.sources ORDER BY id"),
        run(url, "SELECT word, count FROM store.frequencies ORDER BY word"),
        run(url, "SELECT * FROM features.pair('dogs', 'cats')"),
        run(url, "SELECT * FROM features.paths('dogs', 'cats')"),
        run(url, "SELECT * FROM public.mine ORDER BY x, y"),
        run(url, "SELECT * FROM training.pets ORDER BY row_id"),
        run(url, "SELECT * FROM training.pets_sparse ORDER BY row_id, name"),
    ]


def faults(url, status="fault"):
    with FeatureStore(url) as store:
        return [finding.detail for finding in store.doctor() if finding.status == status]
