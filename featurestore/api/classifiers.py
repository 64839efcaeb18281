"""The facade's methods for classifiers."""

from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any

from featurestore.api.training import TrainingMethods
from featurestore.db.snapshots import require_current
from featurestore.features.selection import Names

if TYPE_CHECKING:
    import pandas as pd

    from featurestore.classifier.explanation import Explanation
    from featurestore.classifier.model import Model, OnError
    from featurestore.classifier.registry import Listing
    from featurestore.models import Promotion
    from featurestore.readers.files import PathLike
    from featurestore.training.training_set import TrainingSet

_MODELS_IN_MEMORY = 4


class LearningMethods(TrainingMethods):
    """Classifiers."""

    def train(
        self,
        training_set: str | TrainingSet,
        *,
        kind: str = "ensemble",
        name: str | None = None,
        graded: bool | None = None,
        seed: int = 0,
        without: Names = None,
        encoder: PathLike | None = None,
        ablation: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Model:
        """Train, measure and store the next version of the model `name`, by default the set's.

        A `linear` model reads the set's features, and an `ensemble` the further groups as well.
        `without` names groups to leave out. `encoder` is a hub name or a folder. `ablation` is
        retrain (a linear model's default), shuffle (an ensemble's) or none.

        With `graded`, the labels are numbers to predict, such as ratings. Labels that look like
        ratings are refused unless `graded` is given: False makes them classes.
        """
        from featurestore.classifier.planning import Options
        from featurestore.classifier.training import train

        options = Options.checked(kind, seed, without, encoder, ablation, graded)
        if isinstance(training_set, str):
            training_set = self.training_set(training_set)
        database = training_set.pinned_database()
        model_id = train(database, self.python_groups, training_set, name, options, progress)
        return self._model_by_id(model_id)

    def model(self, name: str) -> Model:
        """A model's latest version, or the one that bless_v2 or bless@production names."""
        from featurestore.classifier import registry

        return self._model_by_id(registry.find(self.database, name))

    def models(self) -> list[Listing]:
        """Every version of every model, with the reasons why it is stale."""
        from featurestore.classifier import registry

        with self.database.begin() as connection:
            return registry.list_models(connection, self.python_groups)

    def predict(
        self, model: str, pairs: Any, *, allow_stale: bool = False, errors: OnError = "raise"
    ) -> pd.DataFrame:
        """A model's label and probabilities, or its score, for each pair: see `Model.predict`."""
        return self.model(model).predict(pairs, allow_stale=allow_stale, errors=errors)

    def evaluate(
        self,
        model: str,
        pairs: Any,
        *,
        label_map: Mapping[Any, Any] | None = None,
        allow_stale: bool = False,
        **file_options: Any,
    ) -> dict[str, Any]:
        """A model's scores on a file's or an object's labelled pairs: see `Model.evaluate`."""
        found = self.model(model)
        return found.evaluate(pairs, label_map=label_map, allow_stale=allow_stale, **file_options)

    def compare_models(
        self,
        a: str,
        b: str,
        pairs: Any = None,
        *,
        label_map: Mapping[Any, Any] | None = None,
        allow_stale: bool = False,
        **file_options: Any,
    ) -> dict[str, Any]:
        """Two models' scores on the same labelled pairs, as plain values.

        Without `pairs`, this compares the predictions stored at training, on the test pairs that
        both models have. The result has the scores `a` and `b`, their `difference` (b minus a),
        its 95% `interval`, and the `disagreements`. `new_pairs` and `new_words` repeat the figures
        for the pairs that were new to both models. The keywords are those of `Model.evaluate`.
        """
        from featurestore.classifier.comparison import compare
        from featurestore.classifier.predictions import read_pairs

        models = self.model(a), self.model(b)
        given = None
        if pairs is not None:
            given = read_pairs(self.database, pairs, wants_labels=True, **file_options)
        return compare(self.database, *models, given, label_map, allow_stale)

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
    ) -> Explanation:
        """The features that decided a pair's label, with its paths and their sentences."""
        return self.model(model).explain(x, y, tags_x, tags_y, top=top, allow_stale=allow_stale)

    def promote(self, model: str) -> Promotion:
        """Make a version, such as bless_v3, the model that bless@production means."""
        from featurestore.classifier import promotion

        require_current(self.database)
        with self.database.session() as session:
            return promotion.promote(session, self.python_groups, model)

    def undo_promotion(self, name: str) -> Promotion | None:
        """Take back a model's last promotion. Returns the earlier one that now stands, if any."""
        from featurestore.classifier import promotion

        require_current(self.database)
        with self.database.session() as session:
            return promotion.undo(session, self.python_groups, name)

    def promotions(self, name: str | None = None) -> list[Promotion]:
        """The promotions of one model or of all, oldest first, with those that were undone."""
        from featurestore.classifier import promotion

        with self.database.session() as session:
            return promotion.history(session, name)

    def drop_model(
        self, name: str, *, all_versions: bool = False, force: bool = False
    ) -> list[int]:
        """Drop a version of a model, or all, with their predictions. Returns the versions.

        The promoted version is refused, unless you pass `force`.
        """
        from featurestore.classifier import registry
        from featurestore.sources.upkeep import delete_unneeded

        require_current(self.database)
        with self.database.session() as session:
            dropped = registry.drop(session, name, all_versions, force)
        delete_unneeded(self.database)
        return dropped

    @cached_property
    def _model_by_id(self) -> Callable[[int], Model]:
        """A version never changes and its id is never reused, so recent ones stay in memory."""
        from featurestore.classifier.model import Model

        return lru_cache(_MODELS_IN_MEMORY)(partial(Model, self.database, self.python_groups))
