"""Training sets as files: tables in Parquet and CSV, matrices in NumPy's and SVMlight's formats."""

import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurestore.errors import FeatureStoreError, excerpt
from featurestore.outputs import replacing
from featurestore.readers.files import PathLike
from featurestore.readers.pairs.columns import PLAIN_NUMBER, escape_formulas

_MATRIX_ROWS = 10_000


class Exportable(Protocol):
    """What an export needs of a training set."""

    @property
    def columns(self) -> Sequence[str]: ...
    @property
    def vocabulary(self) -> Sequence[str]: ...
    @property
    def labels(self) -> Sequence[str]: ...
    @property
    def lineage(self) -> dict[str, Any]: ...
    def batches(self, split: str | None = None, sparse: bool = False) -> Iterable[pa.Table]: ...


def export(
    training_set: Exportable, path: PathLike, split: str | None = None, *, overwrite: bool = False
) -> int:
    """Write a set, or one split, in the format that the file's name gives. Returns the rows.

    Rows stream through, and the file appears whole or not at all.
    """
    target = Path(path)
    writers: dict[str, Callable[[Exportable, str | None, IO[bytes]], int]] = {
        ".parquet": _write_parquet,
        ".csv": _write_csv,
        # Temporary files go beside the output, since the temporary folder may be held in memory.
        ".npz": partial(_write_npz, folder=Path(os.path.realpath(target)).parent),
        ".svm": _write_svm,
    }
    write = writers.get(target.suffix.lower())
    if write is None:
        raise FeatureStoreError(
            f"Cannot tell the format of {excerpt(target.name)}. End it in {', '.join(writers)}."
        )
    with replacing(target, "export", overwrite=overwrite) as file:
        return write(training_set, split, file)


def _matrices(source: Exportable, split: str | None) -> Iterator[tuple[pa.Table, Any]]:
    from featurestore.training.matrix import MatrixLayout

    layout = MatrixLayout(source.columns, source.vocabulary)
    for batch in source.batches(split=split, sparse=True):
        for start in range(0, len(batch), _MATRIX_ROWS):
            part = batch.slice(start, _MATRIX_ROWS)
            yield part, layout.to_csr(part)


def _write_tables(batches: Iterable[pa.Table], open_writer: Callable[[pa.Schema], Any]) -> int:
    rows, writer = 0, None
    with ExitStack() as stack:
        for batch in batches:
            writer = writer or stack.enter_context(open_writer(batch.schema))
            writer.write_table(batch)
            rows += len(batch)
    return rows


def _write_parquet(source: Exportable, split: str | None, file: IO[bytes]) -> int:
    from pyarrow.parquet import ParquetWriter

    metadata = {
        "featurestore.lineage": json.dumps(source.lineage),
        "featurestore.columns": json.dumps(list(source.columns)),
    }
    return _write_tables(
        source.batches(split=split),
        lambda schema: ParquetWriter(file, schema.with_metadata(metadata), compression="zstd"),
    )


def _write_csv(source: Exportable, split: str | None, file: IO[bytes]) -> int:
    from pyarrow.csv import CSVWriter

    escaped = (
        pa.table([_not_formulas(column) for column in batch.columns], batch.column_names)
        for batch in source.batches(split=split)
    )
    return _write_tables(escaped, lambda schema: CSVWriter(file, schema))


def _not_formulas(column: pa.ChunkedArray) -> pa.ChunkedArray:
    is_text = column.type in (pa.string(), pa.large_string())
    return escape_formulas(column.cast(pa.string())) if is_text else column


def _write_npz(source: Exportable, split: str | None, file: IO[bytes], folder: Path) -> int:
    """SciPy's own layout, with more arrays beside it that `load_npz` ignores."""
    names = [*source.columns, *source.vocabulary]
    kinds: dict[str, np.dtype[Any]] = {
        "data": np.dtype(np.float64),
        "indices": np.dtype(np.int32),
        "row_ids": np.dtype(np.int64),
        "labels": _text_type(source.labels),
        "splits": np.dtype("U6"),
    }
    lengths = [np.zeros(1, np.int32)]
    with ExitStack() as stack:
        # An array's header gives its length, so values are spooled to disk until it is known.
        spools = {key: stack.enter_context(tempfile.TemporaryFile(dir=folder)) for key in kinds}
        for batch, matrix in _matrices(source, split):
            texts = (batch[key].fill_null("").to_numpy() for key in ("label", "split"))
            arrays = matrix.data, matrix.indices, batch["row_id"].to_numpy(), *texts
            for key, array in zip(kinds, arrays, strict=True):
                spools[key].write(array.astype(kinds[key], copy=False).tobytes())
            lengths.append(np.diff(matrix.indptr))
        starts = np.concatenate(lengths).cumsum()
        archive = stack.enter_context(
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
        )
        for key, spool in spools.items():
            with _npy_member(
                archive, key, kinds[key], spool.tell() // kinds[key].itemsize
            ) as member:
                spool.seek(0)
                shutil.copyfileobj(spool, member, 1 << 20)
        name_type = _text_type(names)
        with _npy_member(archive, "feature_names", name_type, len(names)) as member:
            for start in range(0, len(names), 1000):
                member.write(np.array(names[start : start + 1000], name_type).tobytes())
        small = {
            "format": b"csr",
            "shape": (len(starts) - 1, len(names)),
            "indptr": starts.astype(np.int32) if starts[-1] < 2**31 else starts,
            "lineage": json.dumps(source.lineage),
        }
        for key, value in small.items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, np.asarray(value), allow_pickle=False)
    return len(starts) - 1


def _text_type(texts: Sequence[str]) -> np.dtype[Any]:
    return np.dtype(f"U{max(map(len, texts), default=1)}")


def _npy_member(archive: zipfile.ZipFile, key: str, kind: np.dtype[Any], size: int) -> IO[bytes]:
    member = archive.open(f"{key}.npy", "w", force_zip64=True)
    header = {"descr": kind.str, "fortran_order": False, "shape": (size,)}
    np.lib.format.write_array_header_1_0(member, header)
    return member


def _write_svm(source: Exportable, split: str | None, file: IO[bytes]) -> int:
    names = [*source.columns, *source.vocabulary]
    labels = pa.array(source.labels, pa.string())
    numeric = pc.all(pc.match_substring_regex(labels, PLAIN_NUMBER)).as_py()
    numeric = numeric and len(set(map(float, source.labels))) == len(labels)
    targets = labels if numeric else pa.array(np.arange(len(labels))).cast(pa.string())
    comments = {
        "features": names,
        "labels": dict(zip(targets.to_pylist(), source.labels, strict=True)),
        "lineage": source.lineage,
    }
    prefixes = pa.array([f" {number}:" for number in range(1, len(names) + 1)], pa.string())
    rows = 0
    for key, value in comments.items():
        file.write(f"# {key}: {json.dumps(value)}\n".encode())
    for batch, matrix in _matrices(source, split):
        values = pa.array(matrix.data).dictionary_encode()
        entries = pc.binary_join_element_wise(
            prefixes.take(matrix.indices),
            values.dictionary.cast(pa.string()).take(values.indices),
            "",
        )
        target = targets.take(pc.index_in(batch["label"], labels))
        lines = pc.binary_join_element_wise(
            target.fill_null("nan" if numeric else "-1"),
            pc.binary_join(pa.ListArray.from_arrays(matrix.indptr, entries), ""),
            "",
        ).to_pylist()
        if not rows and names and not matrix[0, len(names) - 1]:
            # Readers take the width from the last column named, and splits must agree on it.
            lines[0] += f" {len(names)}:0"
        file.write(("\n".join(lines) + "\n").encode())
        rows += len(batch)
    return rows
