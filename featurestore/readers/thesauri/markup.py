"""XML that is safe to read: nothing outside the file is fetched, and entities stay short."""

import re
from collections.abc import Callable
from pathlib import Path
from xml.parsers import expat

from featurestore.errors import InputError, excerpt
from featurestore.readers.files import open_bytes

# RDF files use entities to shorten namespaces, which need no more.
MAX_ENTITY_LENGTH = 256
_REFERENCE = re.compile(r"&([^#;&\s]+);")
_PREDEFINED = dict.fromkeys(("amp", "lt", "gt", "quot", "apos"), 1)


class _RootFound(Exception):
    pass


def parse_xml(path: Path, on_element: Callable[[str, dict[str, str], int], None]) -> None:
    """Call `on_element` with each element's local name, attributes and line."""
    parser = expat.ParserCreate()
    lengths = dict(_PREDEFINED)

    def declare(name: str, _is_parameter: bool, value: str | None, *_: object) -> None:
        if value is None:
            problem = f"the entity {excerpt(name)} refers to another file, which is never read"
            raise InputError(path, parser.CurrentLineNumber, problem)
        # An entity that is not declared yet could be of any length.
        inner = sum(lengths.get(used, MAX_ENTITY_LENGTH) for used in _REFERENCE.findall(value))
        lengths[name] = len(value) + inner
        if lengths[name] > MAX_ENTITY_LENGTH:
            problem = f"the entity {excerpt(name)} may expand past {MAX_ENTITY_LENGTH} characters"
            raise InputError(path, parser.CurrentLineNumber, problem)

    parser.EntityDeclHandler = declare
    parser.StartElementHandler = lambda name, attributes: on_element(
        name.rpartition(":")[2], attributes, parser.CurrentLineNumber
    )
    with open_bytes(path) as (stream, _):
        try:
            parser.ParseFile(stream)
        except expat.ExpatError as error:
            problem = f"expected well-formed XML: {expat.ErrorString(error.code)}"
            raise InputError(path, error.lineno, problem) from None
        except (LookupError, ValueError) as error:  # Expat cannot read the declared encoding.
            raise InputError(path, 1, f"cannot be read: {error}. Save it as UTF-8") from None


def root_element(path: Path) -> str:
    """The name of the first element. Entities are declared before it, so this checks them all."""

    def stop(name: str, _attributes: dict[str, str], _line: int) -> None:
        raise _RootFound(name)

    try:
        parse_xml(path, stop)
    except _RootFound as found:
        return str(found)
    return ""
