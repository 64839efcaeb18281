"""The store's features as a scikit-learn transformer."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from copy import copy
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted
from sqlalchemy import Connection, Engine, make_url

from featurestore.db.connections.urls import given_url, parse_url, url_text
from featurestore.db.consistent_reads import ConsistentRead, consistent_read
from featurestore.db.database import Database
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
from featurestore.lineage.changes import Lineage, loaded_sources
from featurestore.lineage.evidence import gather_evidence
from featurestore.parallel.passwords import seal, unseal
from featurestore.training.matrix import to_csr

# Fitting computes users' groups for at most this many pairs, to choose a sample from.
_CANDIDATES = 1_000


class PairFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns pairs into features, with a sparse vocabulary learnt from the pairs given to `fit`.

    `store` is a FeatureStore, a URL, an engine, or None for the default store. With `sparse` on,
    the result is a CSR matrix of the dense and then the sparse features; with it off, an array of
    the dense ones. By default it is on unless `set_output` asks for a DataFrame. NULL becomes 0.
    """

    # The Python groups that came in a pickle, which holds no FeatureStore.
    _carried_groups: Mapping[str, Any] = {}
    # Likewise the snapshot of a store that `FeatureStore.at` gave.
    _carried_settings: Mapping[str, str] = {}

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
        """Learn the vocabulary, and note the sources and definitions that the values depend on."""
        pairs = as_pair_table(X).select(PAIR)
        with self._open() as database, consistent_read(database) as read:
            selection = self._selection(read.connection)
            if self.sparse is False:
                selection = selection.without_sparse()
            self.vocabulary_ = fit_vocabulary(read, selection, pairs, self.min_path_pairs)
            self.columns_ = selection.column_names
            self.lineage_ = _lineage(read, selection, pairs)
        return self

    def transform(self, X: Any) -> Any:
        """One row for each pair, from the sources that `fit` read.

        It refuses if one is gone or a group was redefined. With `allow_stale` it reads the store's
        sources instead, and checks nothing.
        """
        check_is_fitted(self)
        pairs, vocabulary = as_pair_table(X), self._vocabulary_in_use()
        with self._open() as database, self._reading(database) as read:
            selection = self._selection(read.connection)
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
        if self.sparse is not None:
            return self.sparse
        probe = _OutputProbe()
        probe.__dict__ = dict(vars(self))
        return isinstance(probe.transform(np.zeros((1, 1))), np.ndarray)

    def _vocabulary_in_use(self) -> list[str]:
        return self.vocabulary_ if self._gives_sparse() else []

    def _python_groups(self) -> Mapping[str, Any]:
        return getattr(self.store, "python_groups", None) or self._carried_groups

    @contextmanager
    def _open(self) -> Iterator[Database]:
        if database := getattr(self.store, "database", None):
            yield database
        else:
            with closing(Database(self.store)) as opened:
                yield opened.with_settings(self._carried_settings)

    def _reading(self, database: Database) -> AbstractContextManager[ConsistentRead]:
        if isinstance(self.lineage_, dict):
            with database.begin() as connection:
                self.lineage_ = _upgraded_lineage(self.lineage_, self._selection(connection))
        since, groups = "this transformer was fitted", self._python_groups()
        return self.lineage_.reading(database, groups, since, "Fit it again", self.allow_stale)

    def _selection(self, connection: Connection) -> Selection:
        wanted = self.groups, self.columns, self.min_context_count
        return choose(connection, self._python_groups(), *wanted)

    def __sklearn_clone__(self) -> Self:
        """An unfitted copy on the same store, whose connections cannot be copied."""
        detached = copy(self)
        detached.store = None
        twin: Self = BaseEstimator.__sklearn_clone__(detached)
        twin.store = self.store
        twin._carried_groups = dict(self._carried_groups)
        twin._carried_settings = self._carried_settings
        return twin

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = dict(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        database = getattr(self.store, "database", None)
        return {
            **super().__getstate__(),
            "store": _Address(self.store),
            "_carried_groups": self._python_groups(),
            "_carried_settings": database.settings if database else self._carried_settings,
        }


class _OutputProbe(TransformerMixin):  # type: ignore[misc]
    """Shows what `set_output` chose, for which scikit-learn has no public getter."""

    def transform(self, X: Any) -> Any:
        return X

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array(["probe"], dtype=object)


class _Address:
    """Pickles a store as its URL. Only this process and its workers can recover the password."""

    def __init__(self, store: Any) -> None:
        self.store = store

    def url(self, *, password: bool) -> str | None:
        target = self.store
        if database := getattr(target, "database", None):
            target = None if database.embedded else database.engine
        url = target.url if isinstance(target, Engine) else target and parse_url(target)
        return url_text(url, password=password) if url else None

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        public, private = self.url(password=False), self.url(password=True)
        return _restore_url, (public, seal(private) if private and private != public else None)

    def __deepcopy__(self, memo: object) -> Any:
        return self.store


def _restore_url(url: str | None, sealed: bytes | None = None) -> str | None:
    """Without the password, defer to FEATURESTORE_URL if that names the same store."""
    if sealed and (private := unseal(sealed)):
        return private
    default = given_url(None)
    same = url and default and make_url(url) == make_url(url_text(default))
    return None if same else url


def _lineage(read: ConsistentRead, selection: Selection, pairs: pa.Table) -> Lineage:
    own = tuple(group for group in selection.groups if group.origin == "user")
    evidence = {}
    if own and len(pairs):
        only_own = selection.only(own).without_sparse()
        spread = pairs.take(np.arange(0, len(pairs), -(-len(pairs) // _CANDIDATES)))
        rows = retrieval.beside(spread, retrieval.compute(read, only_own, spread))
        evidence = gather_evidence(read.connection, own, only_own.python, rows)
    groups = [
        {"name": g.name, "version": g.version, "reads": g.reads, "evidence": evidence.get(g.name)}
        for g in selection.groups
    ]
    return Lineage(groups, loaded_sources(read.connection, selection.reads))


def _upgraded_lineage(saved: dict[str, str], selection: Selection) -> Lineage:
    """Read the lineage of a transformer saved with format 0001, which recorded no settings."""
    groups = [
        {"name": g.name, "version": saved.get(f'the group "{g.name}"', ""), "reads": g.reads}
        for g in selection.groups
    ]
    sources = []
    for key, state in saved.items():
        if key.startswith("the source "):
            kind, *language, checksum = state.split(" ")
            name, spoken = key.removeprefix("the source ")[1:-1], " ".join(language) or None
            sources.append({"name": name, "kind": kind, "language": spoken, "checksum": checksum})
    return Lineage(groups, sources)
