"""The facade's method for the model that needs no labels."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from featurestore.api.classifiers import LearningMethods
from featurestore.relations import DEFAULT_MODEL, TEACHING_PAIRS

if TYPE_CHECKING:
    from featurestore.classifier.model import Model
    from featurestore.readers.files import PathLike


class TeachingMethods(LearningMethods):
    """The model that needs no labels."""

    def teach(
        self,
        name: str = DEFAULT_MODEL,
        *,
        pairs: int = TEACHING_PAIRS,
        seed: int = 0,
        exclude: Any = None,
        encoder: PathLike | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Model:
        """Build the next version of a model of the six relations, from what the store holds.

        It needs WordNet, and also learns from thesauri, corpora, paraphrase rules and reviews.
        About `pairs` teaching pairs are stored as the training set NAME_pairs. No pair of
        `exclude`, a file or an object such as a test set, is among them in either order.
        """
        from featurestore.teaching.teach import teach

        return self._model_by_id(
            teach(self.database, name, pairs, seed, exclude, encoder, progress)
        )
