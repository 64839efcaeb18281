"""PostgreSQL's programs: those that FEATURESTORE_POSTGRES_BIN names, or conda-forge's."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from featurestore.downloads.fetching import downloading, from_conda_forge
from featurestore.downloads.folders import cache_folder, is_windows
from featurestore.errors import FeatureStoreError, notices

SETTING = "FEATURESTORE_POSTGRES_BIN"
OLDEST_MAJOR = 15
NEWEST_MAJOR = 18


def server_programs(major: int | None) -> Path:
    """The folder of programs for a cluster that version `major` made, or for a new cluster."""
    program = _chosen("postgres")
    if program is None:
        return _installed(major or NEWEST_MAJOR)
    found = major_version(program)
    if major and found != major:
        raise FeatureStoreError(
            f"PostgreSQL {major} made the embedded server's data, but {SETTING} names version "
            f"{found}. Point it at version {major}, or unset it to have that version downloaded."
        )
    if found < OLDEST_MAJOR:
        raise FeatureStoreError(
            f"{SETTING} names PostgreSQL {found}. Point it at version {OLDEST_MAJOR} or later."
        )
    return program.parent


def client_program(name: str, at_least: int = NEWEST_MAJOR) -> Path:
    """A program such as psql or pg_dump, downloaded only if the machine has none new enough."""
    if chosen := _chosen(name):
        return chosen
    if is_windows():
        if on_path := shutil.which(name):
            return Path(on_path)
        raise FeatureStoreError(
            f"This needs PostgreSQL's {name}. Put its bin folder on PATH, or set {SETTING} to it."
        )
    major = max(at_least, NEWEST_MAJOR)
    on_path = None if _marker(major).exists() else shutil.which(name)
    if on_path and major_version(Path(on_path)) >= at_least:
        return Path(on_path)
    return _installed(major) / name


def major_version(program: Path) -> int:
    try:
        answer = subprocess.run([program, "--version"], capture_output=True, errors="replace")
    except OSError as error:
        raise FeatureStoreError(f"Cannot run {program}: {error.strerror}.") from error
    if not (version := re.search(r"\(PostgreSQL\) (\d+)", answer.stdout)):
        raise FeatureStoreError(
            f"{program} does not work: {answer.stderr.strip()}\n"
            f"Set {SETTING} to the bin folder of a working PostgreSQL."
        )
    return int(version[1])


def _chosen(name: str) -> Path | None:
    if not (folder := os.environ.get(SETTING)):
        return None
    # On Windows, `which` adds the .exe.
    if not (program := shutil.which(name, path=Path(folder).expanduser().absolute())):
        raise FeatureStoreError(
            f"{SETTING} is {folder}, which has no program named {name}. "
            "Set it to PostgreSQL's bin folder, such as /usr/lib/postgresql/17/bin."
        )
    return Path(program)


def _marker(major: int) -> Path:
    # An installation cannot be renamed into place, so this file marks a complete one.
    return cache_folder() / f"postgresql-{major}" / "complete"


def _installed(major: int) -> Path:
    marker = _marker(major)
    prefix = marker.parent
    if not os.path.exists(marker):
        with downloading(prefix.name) as scratch:
            if not marker.exists():
                notices.warning("Downloading PostgreSQL %d into %s, once.", major, prefix)
                shutil.rmtree(prefix, ignore_errors=True)
                otherwise = f"set {SETTING} to the bin folder of an installed PostgreSQL"
                spec = f"postgresql {major}.*"
                from_conda_forge("install", spec, prefix, scratch, otherwise=otherwise)
                # Whatever the umask, the account that runs root's server must be able to read it.
                subprocess.run(["chmod", "-R", "a+rX,go-w", prefix], check=True)
                marker.touch()
    return prefix / "bin"
