"""A small store as each format version wrote it, to be opened by every later version.

Before adding a migration, keep the present format with: python -m tests.db.formats SERVER_URL
"""

import gzip
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from featurestore.db.binaries import client_program
from featurestore.db.database import sibling_url
from featurestore.db.schema import known_revisions
from tests.db.helpers import fill
from tests.servers import drop_database


def kept_file(revision):
    return Path(__file__).with_name("kept") / f"{revision}.sql.gz"


def dump(url):
    """Plain pg_dump, less the lines that tie its output to one version of psql or the server."""
    script = subprocess.check_output([client_program("pg_dump"), "--no-owner", url])
    return re.sub(rb"(?m)^(SET transaction_timeout|\\restrict|\\unrestrict) .*\n", b"", script)


def load(url, script):
    psql = [client_program("psql", 15), "-Xq1", "-v", "ON_ERROR_STOP=1", "-f", "-", url]
    subprocess.run(psql, input=script, stdout=subprocess.DEVNULL, check=True)


def keep(server_url):
    url = sibling_url(server_url, "featurestore_format")
    try:
        with tempfile.TemporaryDirectory() as folder:
            fill(url, Path(folder))
        file = kept_file(known_revisions()[-1])
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(gzip.compress(dump(url), mtime=0))
    finally:
        drop_database(server_url, "featurestore_format")


if __name__ == "__main__":
    keep(sys.argv[1])
