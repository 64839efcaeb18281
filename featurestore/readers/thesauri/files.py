"""Which format a thesaurus's file has, and reading a load's files as one thesaurus."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from featurestore.errors import FeatureStoreError, InputError, excerpt
from featurestore.readers.files import Reading, disk_size, open_bytes, read_lines, unpacked_name
from featurestore.readers.pairs.roles import FileFormat, listing
from featurestore.readers.thesauri.categories import read_categories
from featurestore.readers.thesauri.concepts import Thesaurus
from featurestore.readers.thesauri.lmf import LmfReader
from featurestore.readers.thesauri.markup import root_element
from featurestore.readers.thesauri.obo import read_obo
from featurestore.readers.thesauri.solr import NARROWER_COMMENT, read_solr
from featurestore.readers.thesauri.tables import EXPORTED_COLUMNS, read_table, relation_named

FORMATS = ("pairs", "skos", "obo", "solr", "lmf", "paths")

_SAMPLE_LINES = 1000
_BINARY_TABLES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".numbers", ".parquet", ".pq")
_TEXT_TABLES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson")
_XML_ROOTS = {"RDF": "skos", "LexicalResource": "lmf"}
_XML = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|(\w+:)?RDF\b|LexicalResource\b)")
_TURTLE = re.compile(r"(?i)@?(prefix\s+\S*:\s*|base\s+)<|<\w+:[^\s>]*>(\s|$)")
_OBO = re.compile(r"format-version:|\[Term\]")


@dataclass(frozen=True)
class ThesaurusFormat:
    """The user's options for reading a thesaurus. None leaves a matter to the file."""

    format: str | None = None
    # What y is to x, in a table without a column of relations and in Solr's `x => y`.
    relation: str | None = None
    columns: str | None = None
    header: bool | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            expected = listing(FORMATS, "or")
            raise FeatureStoreError(f"--format is {expected}, not {excerpt(self.format)}.")


def read_thesaurus(files: Sequence[Path], reading: Reading, form: ThesaurusFormat) -> Thesaurus:
    """All the files as one thesaurus, so that a link may lead from one into another."""
    thesaurus = Thesaurus()
    wordnets = LmfReader(reading, thesaurus)
    # Not every parser reports its progress, so it is counted by whole files.
    advance, reading.advance = reading.advance, lambda _size: None
    for path in files:
        reading.read_as[path] = _read_file(path, reading, thesaurus, wordnets, form)
        advance(disk_size(path))
    wordnets.finish()
    thesaurus.finish()
    return thesaurus


def _read_file(
    path: Path, reading: Reading, thesaurus: Thesaurus, wordnets: LmfReader, form: ThesaurusFormat
) -> str:
    suffix = Path(unpacked_name(path.name.lower())).suffix
    is_xml = _is_xml(path)
    sample = [] if is_xml or suffix in _BINARY_TABLES else _first_lines(path, reading)
    kind = form.format or (_xml_format(path) if is_xml else _format(path, suffix, sample, form))
    if form.relation and kind not in ("pairs", "solr"):
        problem = "this format names its own relations, so leave out --relation"
        raise InputError(path, None, problem)
    match kind:
        case "skos":
            from featurestore.readers.thesauri.skos import read_skos

            return read_skos(path, reading, thesaurus, xml=is_xml)
        case "lmf":
            return wordnets.read(path)
        case "obo":
            return read_obo(path, reading, thesaurus)
        case "solr":
            return read_solr(path, reading, thesaurus, form.relation)
        case "paths":
            return read_categories(path, reading, thesaurus, sample, table=suffix in _TEXT_TABLES)
    table = FileFormat(
        form.columns,
        reading.encoding,
        tagged=False,
        header=form.header,
        sheet=form.sheet,
        wants_labels=not form.relation,
        keep_empty=True,
    )
    exported = sample[:1] == ["\t".join(EXPORTED_COLUMNS)]
    return read_table(path, reading, thesaurus, table, form.relation, exported=exported)


def _is_xml(path: Path) -> bool:
    """XML declares its own encoding, so it is recognised before any text is decoded."""
    with open_bytes(path) as (stream, _):
        start = stream.read(512)
    wide = start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return bool(_XML.match(start.decode("utf-16" if wide else "utf-8-sig", "replace")))


def _first_lines(path: Path, reading: Reading) -> list[str]:
    lines = (line.strip() for _, line in read_lines(path, replace(reading)))
    kept = (line for line in lines if line and (line[0] != "#" or line == NARROWER_COMMENT))
    return list(islice(kept, _SAMPLE_LINES))


def _xml_format(path: Path) -> str:
    root = root_element(path)
    if root not in _XML_ROOTS:
        problem = f"expected SKOS in RDF/XML, or WN-LMF; found XML whose root is {excerpt(root)}"
        raise InputError(path, None, problem)
    return _XML_ROOTS[root]


def _format(path: Path, suffix: str, lines: list[str], form: ThesaurusFormat) -> str:
    """The format of a file that is not XML, from its first lines that are not comments."""
    if suffix in _BINARY_TABLES or form.columns or form.header is not None:
        return "pairs"
    if not lines:
        raise InputError(path, None, "this file has no terms")
    if lines[0] == NARROWER_COMMENT:
        return "solr"
    if suffix in (".ttl", ".nt") or _TURTLE.match(lines[0]):
        return "skos"
    if suffix == ".obo" or any(map(_OBO.match, lines)):
        return "obo"
    mappings = sum("=>" in line for line in lines)
    if _names_relations(lines) or lines[0][0] in "{[":
        return "pairs"
    if 3 * sum(">" in line and "=>" not in line for line in lines) >= len(lines):
        return "paths"
    if suffix in _TEXT_TABLES or (form.relation and not mappings):
        return "pairs"
    commas = {line.count(",") for line in lines} - {0}
    if not mappings and 2 * sum("," in line for line in lines) <= len(lines):
        return "pairs"
    if mappings or len(commas) > 1 or re.search("syn|solr", path.name.lower()):
        return "solr"
    if all(", " in line for line in lines):
        return "solr"
    problem = (
        "this could be lists of synonyms or a table of pairs. Say which with --format solr or "
        "--format pairs"
    )
    raise InputError(path, None, problem)


def _names_relations(lines: list[str]) -> bool:
    """Whether most lines have two terms and a relation's name, or the first is such a header."""
    rows = [cells if len(cells := re.split("[,;|\t]", line)) > 2 else [] for line in lines]
    named = sum(any(map(relation_named, cells)) for cells in rows)
    return 2 * named > len(rows) or "relation" in [cell.strip().lower() for cell in rows[0]]
