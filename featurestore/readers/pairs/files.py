"""Pair files as people save them: delimited text, JSON, Parquet and Excel workbooks."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from featurestore.errors import InputError, excerpt
from featurestore.readers.delimiters import DELIMITER_NAMES
from featurestore.readers.files import PathLike, unpacked_name
from featurestore.readers.folders import find_files
from featurestore.readers.pairs import grids, records, tags, workbooks
from featurestore.readers.pairs.columns import (
    PAIR_COLUMNS,
    SPLIT_NAMES,
    PairProblem,
    as_text,
    holds,
    pair_table,
    unescape_formulas,
)
from featurestore.readers.pairs.labels import clean_labels
from featurestore.readers.pairs.layout import NO_PAIRS, Layout, lay_out
from featurestore.readers.pairs.roles import ColumnChoice, FileFormat, Table, assign_roles, listing

_PARQUET = (".parquet", ".pq")


@dataclass(frozen=True)
class PairFile:
    """A file's pairs, with the `line` of each, and one sentence on how it was read."""

    table: pa.Table
    reading: str


def read_pairs(
    path: PathLike,
    *,
    columns: Sequence[str] | str | None = None,
    encoding: str = "utf-8",
    tagged: bool | None = None,
    header: bool | None = None,
    sheet: str | None = None,
) -> pa.Table:
    """A labelled file's x, y, tags_x, tags_y, label and split as text, and each pair's `line`."""
    form = FileFormat(columns, encoding, tagged, header, sheet, wants_labels=True)
    return read_pair_file(path, form).table


def read_pair_file(path: PathLike, form: FileFormat) -> PairFile:
    """Read a file, or a folder of Parquet files. An ambiguous one stops with the option to give."""
    file = Path(path)
    suffix = Path(unpacked_name(file.name.lower())).suffix
    with _naming(file):
        if suffix in (".xlsx", ".xlsm"):
            return _read_workbook(file, form)
        if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
            raise PairProblem(f"{suffix} files cannot be read. Save it as .xlsx or .csv")
        if file.is_dir():
            return _read_folder(file, form)
        if suffix in _PARQUET:
            return _from_records(*records.ParquetReader().table(file, {}), form, "Parquet")
        blocks = grids.read_text(file, form.encoding)
        if suffix in (".jsonl", ".ndjson", ".json") or (
            blocks and re.match(r'\s*\{\s*"[^"\t]*"\s*:', blocks[0].text)
        ):
            found = records.read_json(file, blocks)
            if isinstance(found, grids.Grid):
                return _from_layout(lay_out(found, form, even=True), form, "JSON arrays")
            return _from_records(*found, form, "JSON")
        grid, delimiter = grids.delimited_grid(file, blocks)
        kind = f"{DELIMITER_NAMES[delimiter].removeprefix('a ')}-separated"
        return _from_layout(lay_out(grid, form, even=True), form, kind)


@contextmanager
def _naming(path: Path, prefix: str = "") -> Iterator[None]:
    try:
        yield
    except PairProblem as error:
        raise InputError(path, error.line, prefix + error.problem) from None


def _from_layout(layout: Layout, form: FileFormat, kind: str) -> PairFile:
    return _pairs(layout.table, layout.roles, layout.rows.lines, form, [kind, *layout.remarks])


def _from_records(table: Table, lines: grids.Integers, form: FileFormat, kind: str) -> PairFile:
    if not len(lines):
        raise PairProblem(NO_PAIRS)
    roles = assign_roles(table, ColumnChoice(form.columns), wants_labels=form.wants_labels)
    return _pairs(table, roles, lines, form, [kind])


def _pairs(
    source: Table, roles: dict[str, int], lines: grids.Integers, form: FileFormat, facts: list[str]
) -> PairFile:
    """Check the columns that have roles, and describe them."""
    used = [f"{role} = {source.title(roles[role])}" for role in PAIR_COLUMNS if role in roles]
    remarks = [", ".join(facts), ", ".join(used if "label" in roles else [*used, "no label"])]
    if ignored := [source.title(n) for n in range(len(source.names)) if n not in roles.values()]:
        remarks.append(f"ignored {listing(ignored)}")
    try:
        columns = {role: source.column(position) for role, position in roles.items()}
        if source.names[0] == "row_id" and not source.keyed:  # One of our own CSV exports.
            columns = {role: unescape_formulas(as_text(c, role)) for role, c in columns.items()}
        table = pair_table(columns, keep_empty=form.keep_empty)
        for side in "xy":
            table = _with_column(table, side, _tidy(table[side].chunk(0)))
        if form.tagged:
            table = tags.take_tags(table)
            remarks.append("tags taken from the words")
        elif form.tagged is None and "tags_x" not in roles:
            tags.refuse_tagged_words(table)
    except PairProblem as error:
        line = None if error.row is None else int(lines[error.row])
        raise PairProblem(error.problem, line=line) from None
    labels, remark = clean_labels(table["label"], source.names[roles["x"]])
    table = _with_column(table, "label", labels)
    remarks += [remark] if remark else []
    return PairFile(table.append_column("line", pa.array(lines, pa.int64())), "; ".join(remarks))


def _tidy(phrases: pa.Array) -> pa.Array:
    if holds(phrases, "\xa0"):
        phrases = pc.replace_substring(phrases, "\xa0", " ")
    return pc.utf8_trim_whitespace(phrases)


def _with_column(table: pa.Table, name: str, values: pa.Array) -> pa.Table:
    return table.set_column(table.schema.get_field_index(name), name, values)


def _read_workbook(path: Path, form: FileFormat) -> PairFile:
    sheets, all_names = workbooks.read_sheets(path, form.sheet)
    if form.sheet is not None and form.sheet not in all_names:
        found = listing(list(map(excerpt, all_names)))
        raise PairProblem(f"expected a sheet named {excerpt(form.sheet)}, found {found}")
    if not sheets:
        raise PairProblem(NO_PAIRS)
    # A sheet of notes has one column.
    names = [name for name in sheets if sheets[name].grid.extents.max() > 1] or list(sheets)[:1]
    splits = [SPLIT_NAMES.get(name.strip().lower()) for name in names]
    if len(names) > 1 and not all(splits):
        raise PairProblem(
            f"the sheets {listing(list(map(excerpt, names)))} could each hold the pairs. Choose "
            "one with --sheet, or name them train, val and test"
        )
    parts = []
    for name, split in zip(names, splits, strict=True):
        with _naming(path, f"in the sheet {excerpt(name)}, " if len(all_names) > 1 else ""):
            layout = lay_out(sheets[name].grid, form, even=False)
            sheets[name].check_cells(layout.roles, int(layout.rows.lines[0]))
            part = _from_layout(layout, form, f"sheet {excerpt(name)}")
            parts.append(_in_split(part, split if len(names) > 1 else None))
    reading = ". Then ".join(part.reading for part in parts)
    if ignored := [excerpt(name) for name in all_names if name not in names]:
        reading += f"; sheets ignored: {listing(ignored)}"
    return PairFile(pa.concat_tables(part.table for part in parts), reading)


def _read_folder(folder: Path, form: FileFormat) -> PairFile:
    """Parquet as Spark, Arrow and Hugging Face write it: split=test/0.parquet, test-0.parquet."""
    listed = find_files(folder)
    # Names that begin with _ or . are the writers' own bookkeeping.
    found = [
        path
        for path in (path.relative_to(folder) for path in [*listed.files, *listed.left_out])
        if not any(part.startswith(("_", ".")) for part in path.parts)
    ]
    files = [path for path in found if path.suffix.lower() in _PARQUET]
    if not files:
        raise PairProblem("a folder of pairs must hold Parquet files. For others, name each file")
    reader, parts = records.ParquetReader(), []
    for file in files:
        keys = (unquote(part).partition("=") for part in file.parent.parts if "=" in part)
        constants = {key: "" if value.startswith("__HIVE") else value for key, _, value in keys}
        words = re.findall("[a-z]+", " ".join(p for p in file.parts if "=" not in p).lower())
        split = next((SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES), None)
        with _naming(folder / file):
            table, lines = reader.table(folder / file, constants)
            if len(lines):
                parts.append(_in_split(_from_records(table, lines, form, "Parquet"), split))
    if not parts:
        raise PairProblem(NO_PAIRS)
    pairs = pa.concat_tables(part.table for part in parts)
    if 0 < pairs["split"].null_count < len(pairs):
        raise PairProblem("only some of these files have a split. Give each file separately")
    reading = ". Then ".join(dict.fromkeys(part.reading for part in parts))
    if ignored := [excerpt(path) for path in found if path.suffix.lower() not in _PARQUET]:
        reading += f"; files ignored: {listing(ignored)}"
    return PairFile(pairs, f"{len(files):,} {'file' if len(files) == 1 else 'files'} of {reading}")


def _in_split(part: PairFile, split: str | None) -> PairFile:
    """Give rows without a split the one that their sheet or file is named after."""
    if split is None or not part.table["split"].null_count:
        return part
    table = _with_column(part.table, "split", part.table["split"].fill_null(split))
    return replace(part, table=table, reading=f"{part.reading}; split {split}, by its name")
