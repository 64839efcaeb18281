"""The facade's methods for classifiers."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from featurestore.api.training import TrainingMethods
from featurestore.features.selection import Names

if TYPE_CHECKING:
    import pandas as pd

    from featurestore.classifier.explanation import Explanation
    from featurestore.classifier.model import Model
    from featurestore.classifier.registry import Listing
    from featurestore.readers.files import PathLike
    from featurestore.training.training_set import TrainingSet


class LearningMethods(TrainingMethods):
    """Classifiers."""

    def train(
        self,
        training_set: "str | TrainingSet",
        *,
        kind: str = "ensemble",
        name: str | None = None,
        seed: int = 0,
        without: Names = None,
        encoder: "PathLike | None" = None,
        ablation: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> "Model":
        """Train, measure and store the next version of the model `name`, by default the set's.

        A `linear` model reads the set's features, and an `ensemble` the further groups as well.
        `without` names groups to leave out. `encoder` is a hub name or a folder. `ablation` is
        retrain (a linear model's default), shuffle (an ensemble's) or none.
        """
        from featurestore.classifier.model import Model
        from featurestore.classifier.planning import Options
        from featurestore.classifier.training import train

        options = Options.checked(kind, seed, without, encoder, ablation)
        if isinstance(training_set, str):
            training_set = self.training_set(training_set)
        model_id = train(self.database, self.python_groups, training_set, name, options, progress)
        return Model(self.database, self.python_groups, model_id)

    def model(self, name: str) -> "Model":
        """A model's latest version, or the one that a name like bless_v2 gives."""
        from featurestore.classifier import registry
        from featurestore.classifier.model import Model

        with self.database.begin() as connection:
            model_id = registry.find(connection, name)
        return Model(self.database, self.python_groups, model_id)

    def models(self) -> "list[Listing]":
        """Every version of every model, with the reasons why it is stale."""
        from featurestore.classifier import registry

        with self.database.begin() as connection:
            return registry.list_models(connection)

    def predict(self, model: str, pairs: Any, *, allow_stale: bool = False) -> "pd.DataFrame":
        """A model's label and probabilities for each pair: see `Model.predict`."""
        return self.model(model).predict(pairs, allow_stale=allow_stale)

    def explain(
        self,
        model: str,
        x: str,
        y: str,
        tags_x: str | None = None,
        tags_y: str | None = None,
        *,
        top: int = 10,
        allow_stale: bool = False,
    ) -> "Explanation":
        """The features that decided a pair's label, with its paths and their sentences."""
        return self.model(model).explain(x, y, tags_x, tags_y, top=top, allow_stale=allow_stale)

    def drop_model(self, name: str, *, all_versions: bool = False) -> list[int]:
        """Drop a version of a model, or all, with their predictions. Returns the versions."""
        from featurestore.classifier import registry

        with self.database.begin() as connection:
            return registry.drop(connection, name, all_versions)
