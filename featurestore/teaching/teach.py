"""Draw teaching pairs, store them as a training set, and train a symmetric model on it."""

from numbers import Integral
from random import Random
from typing import Any

import pandas as pd

from featurestore.classifier import storage
from featurestore.classifier.evaluation import normal_pairs
from featurestore.classifier.planning import Options
from featurestore.classifier.predictions import read_pairs
from featurestore.classifier.training import train
from featurestore.db.database import Database
from featurestore.db.schema.catalog import builtin_groups, further_groups
from featurestore.errors import FeatureStoreError, excerpt
from featurestore.features.groups.embeddings import Vectors
from featurestore.features.groups.encoder import DEFAULT_ENCODER, open_encoder
from featurestore.features.selection import groups_without_data
from featurestore.readers.files import PathLike
from featurestore.sources.loading import Progress
from featurestore.sources.terms.index import refresh_index
from featurestore.teaching import pair_set, stated_pairs
from featurestore.training.materialize import Recipe, Running, materialize
from featurestore.training.relations import check_set_name
from featurestore.training.training_set import TrainingSet

# The paraphrase group is left out so that being a rule never decides a label. The distributional,
# pattern, inclusion and hearst groups would slow every prediction for no gain in accuracy.
_GROUPS = (
    *("lexical", "wordnet", "translation", "taxonomy", "overlap", "alignment"),
    *("similarity", "vectors"),
)
_FEWEST_PAIRS, _MOST_PAIRS = 500, 1_000_000
# How far the progress bar stands after drawing, materializing and training.
_MILESTONES = (0, 25, 40, 100)


def teach(
    database: Database,
    name: str,
    count: int,
    seed: int,
    exclude: Any,
    encoder: PathLike | None,
    progress: Progress | None,
) -> int:
    """Returns the new model's id. The set is called NAME_pairs."""
    if not (isinstance(count, Integral) and _FEWEST_PAIRS <= count <= _MOST_PAIRS):
        raise FeatureStoreError(
            f"Teaching draws {_FEWEST_PAIRS:,} to {_MOST_PAIRS:,} pairs, not {excerpt(count)}."
        )
    unused = [group for group in further_groups() if group not in (*_GROUPS, "embedding")]
    options = Options.checked("symmetric", seed, unused, encoder, "none", False)
    check_set_name(name)
    check_set_name(set_name := pair_set.taught_set(name))
    storage.check_writable(database)
    excluded = [] if exclude is None else normal_pairs(read_pairs(database, exclude).table)
    drawing, materializing, training = (_stage(progress, number) for number in range(3))

    drawing(0, 1)
    refresh_index(database)
    random = Random(options.seed)
    with database.begin(repeatable=True) as connection:
        vectors = Vectors(open_encoder(options.encoder or DEFAULT_ENCODER), connection)
        drawn = pair_set.draw_pairs(connection, vectors.of, int(count), random)
        decided = stated_pairs.decided_pairs(connection)
        rows = pair_set.as_rows(decided, drawn, set(map(frozenset, excluded)), random)
        groups = [builtin_groups()[group] for group in _GROUPS]
        lacking = groups_without_data(connection, groups)
    with database.begin() as connection:
        vectors.keep(connection)

    frame = pd.DataFrame(rows, columns=["x", "y", "label", "split"])
    given = read_pairs(database, frame)
    recipe = Recipe([group.name for group in groups if group.name not in lacking], None)
    set_id = materialize(database, {}, set_name, given, recipe, materializing, Running())
    return train(database, {}, TrainingSet(database, {}, set_id), name, options, training)


def _stage(progress: Progress | None, number: int) -> Progress:
    """Reports one stage's progress as a part of the whole."""
    start, end = _MILESTONES[number : number + 2]

    def report(done: int, total: int) -> None:
        if progress:
            progress(start + (end - start) * done // max(total, 1), _MILESTONES[-1])

    return report
