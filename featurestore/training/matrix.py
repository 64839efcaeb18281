"""Arrow tables of features as SciPy matrices."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csc_matrix, csr_matrix, hstack


class MatrixLayout:
    """A matrix's columns: the dense ones, then the sparse vocabulary. Reuse one across batches."""

    def __init__(self, columns: Sequence[str], vocabulary: Sequence[str]) -> None:
        self.columns = list(columns)
        self.names = [*columns, *vocabulary]
        self._positions = {name: position for position, name in enumerate(vocabulary)}

    def to_csr(self, table: pa.Table) -> csr_matrix:
        """One row for each of the table's. NULL is 0, and names outside the vocabulary are dropped.

        The table has the dense columns and, if there is a vocabulary, the lists `sparse_names` and
        `sparse_values`.
        """
        matrix = self._dense_part(table)
        if self._positions:
            matrix = hstack([matrix, self.sparse_part(table)], format="csr")
        return matrix

    def _dense_part(self, table: pa.Table) -> csr_matrix:
        rows, values, starts = [np.empty(0, np.int32)], [np.empty(0)], [0]
        for name in self.columns:
            column = table[name]
            if column.null_count == len(column):
                starts.append(starts[-1])
                continue
            if column.null_count or pa.types.is_decimal(column.type):
                column = column.cast(pa.float64(), safe=False).fill_null(0)
            numbers = column.to_numpy()
            filled = np.flatnonzero(numbers)
            rows.append(filled.astype(np.int32))
            values.append(numbers[filled])
            starts.append(starts[-1] + len(filled))
        parts = np.concatenate(values, dtype=np.float64), np.concatenate(rows), starts
        return csc_matrix(parts, shape=(len(table), len(self.columns))).tocsr()

    def sparse_part(self, table: pa.Table) -> csr_matrix:
        lists = table["sparse_names"].combine_chunks()
        names = lists.flatten().dictionary_encode()
        known = [self._positions.get(name, -1) for name in names.dictionary.to_pylist()]
        positions = np.array(known, np.int32)[np.asarray(names.indices)]
        values = np.asarray(pc.list_flatten(table["sparse_values"]).fill_null(0), np.float64)
        rows = np.repeat(np.arange(len(table)), pc.list_value_length(lists).fill_null(0))
        kept = (positions >= 0) & (values != 0)
        shape = len(table), len(self._positions)
        return csr_matrix((values[kept], (rows[kept], positions[kept])), shape=shape)


def to_csr(table: pa.Table, columns: Sequence[str], vocabulary: Sequence[str]) -> csr_matrix:
    """A table's features as one matrix: see `MatrixLayout.to_csr`."""
    return MatrixLayout(columns, vocabulary).to_csr(table)
