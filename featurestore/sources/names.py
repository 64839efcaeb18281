"""What a source is called."""

import os
import re
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path

from featurestore.errors import FeatureStoreError, excerpt
from featurestore.readers.files import unpacked_name

MAX_NAME_LENGTH = 200

_EXTENSIONS = re.compile(r"(?<=.)(\.[a-z][a-z0-9]{1,6})?$", re.IGNORECASE)


def check_name(name: str) -> None:
    """Refuse a name that could not be read in a list of sources, or typed to unload one."""
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable() and name == name.strip()):
        raise FeatureStoreError(
            f"A source's name has 1 to {MAX_NAME_LENGTH} printable characters, with no space at "
            f"either end; {excerpt(name)} does not. Give another --name."
        )


def storable(text: str) -> str:
    """A file's name, with _ for each control character or byte that is not text."""
    return "".join(character if character.isprintable() else "_" for character in text)


def name_after(files: Sequence[Path], language: str | None) -> str:
    """One file's stem, or else what several stems start with, or else their folder's name."""
    stems = [_EXTENSIONS.sub("", unpacked_name(file.name), count=1) for file in files]
    name = os.path.commonprefix(stems)  # noqa: RUF071
    if any(stem != name and stem[len(name)].isalnum() for stem in stems):
        name = re.sub(r"[^\W_]+$", "", name)  # Drop a word that was cut in half.
    name = name.strip("-_. ")
    if len(files) > 1 and len(name) < 3:
        name = Path(os.path.commonpath([os.path.abspath(file.parent) for file in files])).name
    if language and language.lower() not in re.split(r"[\W_]", name.lower()):
        name = f"{name}-{language}"
    return storable(name)[: MAX_NAME_LENGTH - 10].strip("- ")


def unused_name(name: str, taken: Collection[str]) -> str:
    candidates = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if candidate not in taken)
