"""Fetch from conda-forge, through py-rattler. fetching.py runs this as a script.

A process of its own keeps rattler's threads and event loop out of the user's program, which may
be a notebook with a running loop, or about to fork.
"""

import asyncio
import hashlib
import os
import sys
import threading
from pathlib import Path

import rattler
from rattler.package_streaming import download_to_path

CHANNELS = ["conda-forge"]


async def install(spec: str, prefix: Path, scratch: Path) -> None:
    """Install a package and all that it needs."""
    records = await rattler.solve(
        CHANNELS,
        [spec],
        gateway=rattler.Gateway(cache_dir=scratch / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=scratch / "packages", show_progress=False)


async def fetch(spec: str, target: Path, scratch: Path) -> None:
    """Download the archive of a package of plain data, which works on any platform."""
    gateway = rattler.Gateway(cache_dir=scratch / "index")
    found = await gateway.query(CHANNELS, ["linux-64", "noarch"], [spec], recursive=False)
    records = [record for records in found for record in records]
    if not records:
        raise LookupError(f"conda-forge does not offer {spec}")
    newest = max(records, key=lambda record: (record.version, record.build_number))
    await download_to_path(rattler.Client(), newest.url, target)
    with target.open("rb") as archive:
        if hashlib.file_digest(archive, "sha256").digest() != newest.sha256:
            raise ValueError("the download does not match its checksum")


def end_with_parent() -> None:
    """Exit if the parent is killed: its lock is gone, so another command may install here."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=end_with_parent, daemon=True).start()
    action, spec, *paths = sys.argv[1:]
    try:
        asyncio.run({"install": install, "fetch": fetch}[action](spec, *map(Path, paths)))
    except Exception as error:  # Rattler's errors have no common base.
        sys.exit(str(error))
