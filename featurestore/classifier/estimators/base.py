"""What every kind of estimator provides, and how one is saved as plain arrays."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, ClassVar, NamedTuple, Self, get_args

import numpy as np
from threadpoolctl import ThreadpoolController

from featurestore.classifier.estimators.examples import (
    Array,
    Examples,
    Targets,
    pack_texts,
    unpack_texts,
)


class Effects(NamedTuple):
    """How far each input moved one pair's prediction."""

    # For the dense columns, and then the sparse features that the pair has.
    features: Array
    # For inputs that are no single feature, by their description and group.
    others: dict[tuple[str, str], float]


class Estimator(ABC):
    """A fitted estimator: a frozen dataclass that threads may share.

    Its fields are arrays, numbers, strings and further such dataclasses, which may be None.
    """

    # Whether it also reads the groups that a set lacks, and a vector for each side.
    reads_further_groups: ClassVar[bool]
    # Whether it reads each pair in both orders, and so needs dense features that can be mirrored.
    is_symmetric: ClassVar[bool] = False
    default_ablation: ClassVar[str]

    @classmethod
    @abstractmethod
    def fit(cls, examples: Examples, targets: Targets, seed: int) -> Self: ...

    def refit(self, examples: Examples, targets: Targets, seed: int) -> Self:
        """Fit to other features, for an ablation. Tuned settings may be reused."""
        return self.fit(examples, targets, seed)

    @abstractmethod
    def predict(self, examples: Examples) -> Array:
        """A row for each pair, shaped like `Targets.matrix`. No row depends on another."""

    @abstractmethod
    def effects(self, example: Examples, contrast: Array) -> Effects:
        """The effects on the log probabilities, or the rating, weighted by `contrast`."""

    def to_arrays(self) -> dict[str, Array]:
        return dict(_flattened(self, "estimator"))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        rebuilt: Self = _rebuilt(cls, "estimator", arrays)
        return rebuilt


def _flattened(part: Any, path: str) -> Iterator[tuple[str, Array]]:
    if is_dataclass(part):
        for field in fields(part):
            yield from _flattened(getattr(part, field.name), f"{path}.{field.name}")
    elif part is not None:
        yield path, pack_texts([part]) if isinstance(part, str) else np.asarray(part)


def _rebuilt(kind: Any, path: str, arrays: Mapping[str, Array]) -> Any:
    """The classes come from the fields' annotations, and never from the stored data."""
    if isinstance(kind, UnionType):
        is_stored = any(key.startswith(f"{path}.") for key in arrays)
        return _rebuilt(get_args(kind)[0], path, arrays) if is_stored else None
    if kind is Array:
        array = arrays[path]
        array.flags.writeable = False
        return array
    if kind is str:
        return unpack_texts(arrays[path])[0]
    if kind in (bool, int, float):
        return kind(arrays[path])
    return kind(*(_rebuilt(field.type, f"{path}.{field.name}", arrays) for field in fields(kind)))


def one_blas_thread() -> Any:
    """BLAS's threads spin while they wait, which stalls them on a busy machine."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()  # Finding the libraries takes milliseconds.
