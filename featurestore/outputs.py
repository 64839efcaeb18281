"""Files that are written whole or not at all."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from featurestore.errors import FeatureStoreError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block succeeds. A pipe is written directly."""
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        # The name is fixed, so that the next attempt clears what a killed one left.
        draft = target.with_name(f".{target.name}.part")
        with _locked(draft) as file:
            try:
                yield file
                file.flush()
                os.fsync(file.fileno())
                if target.exists():
                    shutil.copymode(target, draft)
                draft.replace(target)
            except BaseException:
                draft.unlink(missing_ok=True)
                raise
    except OSError as error:
        raise FeatureStoreError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def _locked(draft: Path) -> Iterator[BinaryIO]:
    """The draft, empty, once no other writer of the same file has it."""
    while True:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666), "wb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            # The writer before may have moved it into place meanwhile.
            if draft.exists() and os.path.samestat(draft.stat(), os.fstat(file.fileno())):
                file.truncate()
                yield file
                return
