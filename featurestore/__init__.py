"""A PostgreSQL feature store for lexical semantics."""

from typing import TYPE_CHECKING

from featurestore.errors import FeatureStoreError, InputError

if TYPE_CHECKING:
    from featurestore.store import FeatureStore

__all__ = ["FeatureStore", "FeatureStoreError", "InputError"]


def __getattr__(name: str) -> object:
    # Deferred, so that `featurestore --help` and featurestore.syntax never import SQLAlchemy.
    if name == "FeatureStore":
        from featurestore.store import FeatureStore

        return FeatureStore
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
