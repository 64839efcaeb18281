"""The store's features as a scikit-learn transformer."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from typing import Any, Self

import numpy as np
from joblib.externals.loky.backend.reduction import register
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted
from sqlalchemy import Engine, make_url, text

from featurestore.db.consistent_reads import ConsistentRead, consistent_read
from featurestore.db.database import Database
from featurestore.db.urls import given_url, parse_url, url_text
from featurestore.errors import FeatureStoreError
from featurestore.features import retrieval
from featurestore.features.pair_input import as_pair_table
from featurestore.features.query import PAIR
from featurestore.features.selection import (
    MIN_CONTEXT_COUNT,
    MIN_PATH_PAIRS,
    Names,
    Selection,
    choose,
)
from featurestore.features.vocabulary import fit_vocabulary
from featurestore.training.matrix import to_csr


class PairFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns pairs into features, with a sparse vocabulary learnt from the pairs given to `fit`.

    `store` is a FeatureStore, a URL, an engine, or None for the default store. With `sparse` on,
    the result is a CSR matrix of the dense and then the sparse features; with it off, an array of
    the dense ones. By default it is on unless `set_output` asks for a DataFrame. NULL becomes 0.
    """

    def __init__(
        self,
        store: Any = None,
        *,
        groups: Names = None,
        columns: Names = None,
        sparse: bool | None = None,
        min_context_count: int = MIN_CONTEXT_COUNT,
        min_path_pairs: int = MIN_PATH_PAIRS,
        allow_stale: bool = False,
    ) -> None:
        self.store = store
        self.groups = groups
        self.columns = columns
        self.sparse = sparse
        self.min_context_count = min_context_count
        self.min_path_pairs = min_path_pairs
        self.allow_stale = allow_stale

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the vocabulary, and note the sources and definitions that the values rest on."""
        pairs = as_pair_table(X).select(PAIR)
        with self._open() as (read, selection):
            if self.sparse is False:
                selection = selection.without_sparse()
            self.vocabulary_ = fit_vocabulary(read, selection, pairs, self.min_path_pairs)
            self.columns_ = selection.column_names
            self.lineage_ = _lineage(read, selection)
        return self

    def transform(self, X: Any) -> Any:
        """One row for each pair. A store that has changed since `fit` is refused."""
        check_is_fitted(self)
        pairs, vocabulary = as_pair_table(X), self._vocabulary_in_use()
        with self._open() as (read, selection):
            now = _lineage(read, selection)
            changed = sorted({name for name, _ in now.items() ^ self.lineage_.items()})
            if changed and not self.allow_stale:
                raise FeatureStoreError(
                    f"The store has changed since this transformer was fitted: "
                    f"{', '.join(changed)}. Fit it again, or set allow_stale."
                )
            if lost := sorted(set(self.columns_) - set(selection.column_names)):
                raise FeatureStoreError(f"The feature {lost[0]} is not computed now. Fit again.")
            selection = selection if vocabulary else selection.without_sparse()
            matrix = to_csr(retrieval.compute(read, selection, pairs), self.columns_, vocabulary)
        return matrix if self._gives_sparse() else matrix.toarray()

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the columns that `transform` gives."""
        check_is_fitted(self)
        return np.array([*self.columns_, *self._vocabulary_in_use()], dtype=object)

    def _gives_sparse(self) -> bool:
        output = getattr(self, "_sklearn_output_config", {}).get("transform")
        default = (output or get_config()["transform_output"]) == "default"
        return default if self.sparse is None else self.sparse

    def _vocabulary_in_use(self) -> list[str]:
        return self.vocabulary_ if self._gives_sparse() else []

    def _python_groups(self) -> dict[str, Any]:
        return getattr(self.store, "python_groups", None) or getattr(self, "_carried_groups", {})

    @contextmanager
    def _open(self) -> Iterator[tuple[ConsistentRead, Selection]]:
        with ExitStack() as stack:
            database = getattr(self.store, "database", None)
            if database is None:
                database = Database(self.store)
                stack.callback(database.close)
            read = stack.enter_context(consistent_read(database))
            wanted = self.groups, self.columns, self.min_context_count
            yield read, choose(read.connection, self._python_groups(), *wanted)

    def __sklearn_clone__(self) -> Self:
        """An unfitted copy on the same store, whose connections cannot be copied."""
        twin = type(self)(**self.get_params(deep=False))
        for name in ("_carried_groups", "_sklearn_output_config"):
            if hasattr(self, name):
                setattr(twin, name, copy(getattr(self, name)))
        return twin

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = dict(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        groups = self._python_groups()
        return {**super().__getstate__(), "store": _Address(self.store), "_carried_groups": groups}


class _Address:
    """Pickles a store as its URL. Only joblib's worker processes get the password, never a file."""

    def __init__(self, store: Any) -> None:
        self.store = store

    def url(self, *, password: bool) -> str | None:
        target = self.store
        if database := getattr(target, "database", None):
            target = None if database.embedded else database.engine
        url = target.url if isinstance(target, Engine) else target and parse_url(target)
        return url_text(url, password=password) if url else None

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[str | None]]:
        return _restore_url, (self.url(password=False),)

    def __deepcopy__(self, memo: object) -> Any:
        return self.store


def _restore_url(url: str | None) -> str | None:
    """Leave it to FEATURESTORE_URL, which may have the password, if that names the same store."""
    default = given_url(None)
    same = url and default and make_url(url) == make_url(url_text(default))
    return None if same else url


register(_Address, lambda address: (_restore_url, (address.url(password=True),)))


def _lineage(read: ConsistentRead, selection: Selection) -> dict[str, str]:
    """What the values depend on, each with a text that changes when it does."""
    query = text(
        "SELECT name, concat_ws(' ', kind, language, checksum) FROM store.sources "
        "WHERE kind = ANY(:kinds)"
    )
    sources = read.connection.execute(query, {"kinds": sorted(selection.reads)})
    return {f'the source "{name}"': state for name, state in sources} | {
        f'the group "{group.name}"': group.version for group in selection.groups
    }
