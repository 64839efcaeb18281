"""A PostgreSQL feature store for lexical semantics."""

from importlib import import_module
from typing import TYPE_CHECKING

from featurestore.errors import FeatureStoreError, InputError

if TYPE_CHECKING:
    from featurestore.api import FeatureStore
    from featurestore.features.groups.registry import feature_group
    from featurestore.training.training_set import TrainingSet
    from featurestore.training.transformer import PairFeatures

__all__ = [
    "FeatureStore",
    "FeatureStoreError",
    "InputError",
    "PairFeatures",
    "TrainingSet",
    "feature_group",
]

# Deferred, so that `featurestore --help` and featurestore.syntax never import SQLAlchemy.
_HOMES = {
    "FeatureStore": "api",
    "PairFeatures": "training.transformer",
    "TrainingSet": "training.training_set",
    "feature_group": "features.groups.registry",
}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
