"""Downloads that happen once, however many commands ask for them at the same time."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree
from typing import Literal

from featurestore.downloads.folders import cache_folder
from featurestore.errors import FeatureStoreError, notices


@contextmanager
def file_lock(path: Path, waiting_for: str) -> Iterator[None]:
    """Hold a lock that other commands respect, and say so if it takes a while to get."""
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    try:
        lock.acquire(timeout=3)
    except Timeout:
        notices.warning("Waiting for another command that is %s.", waiting_for)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def downloading(name: str) -> Iterator[Path]:
    """Wait for others who are downloading `name`, and give an empty scratch folder."""
    cache = cache_folder()
    scratch = cache / f"{name}.partial"
    try:
        if not cache.is_dir():
            cache.mkdir(parents=True, exist_ok=True)
            cache.chmod(0o755)
        with file_lock(cache / f"{name}.lock", f"downloading {name}"):
            rmtree(scratch, ignore_errors=True)
            scratch.mkdir(0o700)
            try:
                yield scratch
            finally:
                rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise FeatureStoreError(
            f"Cannot keep downloads in {cache}: {error.strerror or error}. "
            "Set FEATURESTORE_CACHE to a folder with room that you can write to."
        ) from error


def from_conda_forge(
    action: Literal["install", "fetch"], spec: str, target: Path, scratch: Path, *, otherwise: str
) -> None:
    """Install a package at `target`, or save its archive there. `otherwise` advises on failure."""
    script = Path(__file__).with_name("conda.py")
    with subprocess.Popen(
        [sys.executable, "-P", script, action, spec, target, scratch],
        stdin=subprocess.PIPE,  # The script ends when this closes.
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        assert process.stdout
        report = process.stdout.read()
        process.wait()
    if process.returncode:
        cause = " ".join(report.split())[-400:]
        raise FeatureStoreError(
            f"Could not download {spec} from conda-forge: {cause}\n"
            f"Check the network and try again, or {otherwise}."
        )
