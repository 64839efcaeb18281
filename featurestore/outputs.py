"""Files that are written whole or not at all, and never over a file of the user's.

A command may replace only what it wrote itself. Not every format has room for a mark, and a mark
would survive editing, so each output's checksum is recorded in the user's state folder instead.
"""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from featurestore.errors import FeatureStoreError


@contextmanager
def replacing(path: Path, command: str, *, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block succeeds. A pipe is written directly.

    Without `overwrite`, a file already at `path` must be empty, or be what the same `command`
    wrote there, unchanged.
    """
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        with _locked_record(target) as record:
            before = _state(target)
            earlier = None if overwrite or before is None else _entry(target, command)
            if earlier and earlier not in _entries(record):
                raise _refusal(path)
            with _draft(target) as draft:
                with draft.open("xb") as file:
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                entry = _entry(draft, command)
                if not overwrite and _state(target) not in (before, None):
                    raise _refusal(path)  # Someone saved it while the draft was being written.
                if target.exists():
                    shutil.copymode(target, draft)
                # The earlier entry stays, in case the process dies before the next step.
                with suppress(OSError):
                    record.write_text(f"{earlier or ''}\n{entry}\n", "utf-8")
                draft.replace(target)
    except OSError as error:
        raise FeatureStoreError(f"Cannot write {path}: {error.strerror or error}.") from error


def _refusal(path: Path) -> FeatureStoreError:
    return FeatureStoreError(
        f"{path} already exists, and is not this command's own unchanged output. Choose another "
        "name, or replace it with --overwrite (overwrite=True in Python)."
    )


@contextmanager
def _locked_record(target: Path) -> Iterator[Path]:
    """The file that records what was written to `target`, once no other writer holds it."""
    from filelock import FileLock
    from platformdirs import user_state_path

    record = user_state_path("featurestore") / "outputs" / _short_hash(target)
    with ExitStack() as stack:
        # With a read-only home nothing is recorded, so replacing a file needs `overwrite`.
        with suppress(OSError):
            record.parent.mkdir(0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(record.with_suffix(".lock")))
        yield record


@contextmanager
def _draft(target: Path) -> Iterator[Path]:
    """An unused name beside `target`. Drafts that killed processes left are removed."""
    prefix = f".featurestore-{_short_hash(target.name)}"
    for left in target.parent.glob(f"{prefix}-*.part"):
        with suppress(OSError):
            left.unlink()
    draft = target.with_name(f"{prefix}-{secrets.token_hex(4)}.part")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _state(path: Path) -> tuple[int, int] | None:
    """What changes when a file is saved. None if it is absent or empty, with nothing to lose."""
    with suppress(FileNotFoundError):
        if (found := path.stat()).st_size:
            return found.st_size, found.st_mtime_ns
    return None


def _entry(path: Path, command: str) -> str:
    with path.open("rb") as file:
        return f"{command} {hashlib.file_digest(file, 'sha256').hexdigest()}"


def _entries(record: Path) -> list[str]:
    try:
        return record.read_text("utf-8").splitlines()
    except OSError:
        return []


def _short_hash(path: Path | str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:24]
