"""The facade's methods for a term's relatives."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from featurestore.api.classifiers import LearningMethods
from featurestore.db.snapshots import require_current
from featurestore.errors import FeatureStoreError, excerpt

if TYPE_CHECKING:
    import pandas as pd

    from featurestore.discovery.relatives import Judge
    from featurestore.discovery.request import Among
    from featurestore.discovery.runs import RunResult
    from featurestore.discovery.term import Indexes
    from featurestore.parallel.cluster import Scheduler


class DiscoveryMethods(LearningMethods):
    """A term's relatives."""

    def related(
        self,
        terms: str | Iterable[str],
        relation: str | None = None,
        top: int = 15,
        among: Among = None,
        *,
        model: str | None = None,
    ) -> pd.DataFrame:
        """Each term's best relatives: term, related, relation, rank, score and evidence.

        `relation` is synonym, broader, narrower, opposite or related. Without one, each of the five
        gets its `top` answers. `among` limits the answers to some phrases, or to a file's lines.
        A `model` with the six labels, such as ready, has half the say on what nobody has stated.
        """
        import pandas as pd

        from featurestore.discovery.lookups import Lookups
        from featurestore.discovery.relatives import Relative, find_relatives
        from featurestore.discovery.request import Request, checked_terms
        from featurestore.discovery.runs import index_corpora

        checked, request = checked_terms(terms), Request.checked(relation, top, among)
        judge = self._judge(model) if model else None
        index_corpora(self.database, self._indexes)
        with self.database.begin(repeatable=True) as connection:
            rows = list(find_relatives(Lookups(connection), self._indexes, checked, request, judge))
        found = pd.DataFrame(rows, columns=Relative._fields)
        return found if rows else found.astype({"rank": int, "score": float})

    def relate_all(
        self,
        relation: str | None = None,
        top: int = 15,
        *,
        limit: int | None = None,
        scheduler: Scheduler = None,
        resume: bool = True,
        progress: Callable[[int, int], None] | None = None,
    ) -> RunResult:
        """Store the relatives of all the corpora's terms, for `features.relatives_found`.

        `limit` keeps to the most typical terms. `scheduler` is as for `materialize`. With `resume`,
        what an earlier run stored for the same sources and settings is not computed again.
        """
        from featurestore.discovery.request import Request
        from featurestore.discovery.runs import relate_all

        request = Request.checked(relation, top)
        if limit is not None and not (isinstance(limit, int) and limit > 0):
            raise FeatureStoreError(f"limit must be a whole number from 1, not {excerpt(limit)}.")
        self.index_related(progress=progress)
        return relate_all(self.database, request, limit, scheduler, resume, progress)

    def index_related(self, *, progress: Callable[[int, int], None] | None = None) -> list[str]:
        """Store the indexes that `related` searches, and return the sources that lacked one."""
        from featurestore.discovery.runs import update_indexes

        require_current(self.database)
        return update_indexes(self.database, progress)

    @cached_property
    def _indexes(self) -> Indexes:
        from featurestore.discovery.term import Indexes

        return Indexes()

    def _judge(self, name: str) -> Judge:
        from featurestore.discovery.relatives import Judge
        from featurestore.relations import THESAURUS_NAMES

        model = self.model(name)
        labels = {relation: label for label, relation in THESAURUS_NAMES.items()}

        def probabilities(term: str, others: Sequence[str], relation: str) -> list[float]:
            predicted = model.predict([(term, other) for other in others])
            for label in (labels[relation], relation):
                if f"p({label})" in predicted:
                    return list(predicted[f"p({label})"])
            raise FeatureStoreError(
                f"The model {name} has no label {labels[relation]} or {relation}, so it cannot "
                "rank relatives. `featurestore teach` makes one that has."
            )

        return Judge(name, probabilities)
