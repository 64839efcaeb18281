"""Where featurestore keeps its files."""

import os
import stat
from pathlib import Path

from featurestore.errors import FeatureStoreError

# conda writes the installation's path into the programs, in a field of 255 bytes.
_MAX_CACHE_PATH = 200


def is_windows() -> bool:
    """Whether POSIX accounts, permissions and processes are lacking."""
    return not hasattr(os, "geteuid")


def is_root() -> bool:
    return not is_windows() and os.geteuid() == 0


def home_folder() -> Path:
    """The folder of the embedded server's data."""
    if chosen := os.environ.get("FEATURESTORE_HOME"):
        return Path(chosen).expanduser().resolve()
    from platformdirs import user_data_path

    return user_data_path("featurestore").resolve()


def cache_folder() -> Path:
    """The folder of downloads, which all of a user's stores share."""
    from platformdirs import site_cache_path, user_cache_path

    if chosen := os.environ.get("FEATURESTORE_CACHE"):
        return Path(chosen).expanduser().resolve()
    # Root's server runs as an account that may not enter root's home.
    folder = site_cache_path("featurestore") if is_root() else user_cache_path("featurestore")
    if is_windows():
        return folder
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    if len(bytes(folder)) <= _MAX_CACHE_PATH and os.access(nearest, os.W_OK):
        return folder
    return own_folder("/var/tmp", mode=0o711)


def own_folder(parent: str, mode: int = 0o700) -> Path:
    """This user's folder in a place that everyone can write to."""
    folder = Path(parent, f"featurestore-{os.geteuid()}")
    folder.mkdir(mode, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o022:
        raise FeatureStoreError(
            f"{folder} is not a folder that only you can write to. Have it removed, and try again."
        )
    folder.chmod(mode)
    return folder
