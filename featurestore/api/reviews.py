"""The facade's methods for reviews."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from featurestore.api.serving import ServingMethods
from featurestore.db.snapshots import require_current, snapshot_of
from featurestore.errors import FeatureStoreError

if TYPE_CHECKING:
    from featurestore.models import Review
    from featurestore.reviews.decisions import Decision
    from featurestore.reviews.files import Imported
    from featurestore.reviews.queue import Proposal


class ReviewMethods(ServingMethods):
    """People's decisions about pairs. A `reviewer` is by default the database's user."""

    def review_queue(self, count: int = 20, *, term: str | None = None) -> list[Proposal]:
        """The proposed relations that nobody has answered, the likeliest mistakes first.

        They are the stored relatives, and the stored batches of any model with the six labels.
        With `term`, they are that term's relatives.
        """
        from featurestore.reviews import queue

        if term is None:
            with self.database.begin() as connection:
                return queue.stored_proposals(connection, count)
        rows = self._without_indexing.related(term).drop(columns="rank")
        proposals = [queue.from_relative(*row) for row in rows.itertuples(index=False)]
        with self.database.begin() as connection:
            return queue.unanswered(connection, term, proposals)[:count]

    def decide(
        self,
        x: str,
        y: str,
        relation: str,
        *,
        reviewer: str | None = None,
        proposed: str | None = None,
        proposed_score: float | None = None,
    ) -> int:
        """Record what y is to x, and return the review's id. A later decision takes its place.

        `relation` is synonym, broader, narrower, opposite, related or unrelated, or one of the six
        labels. `proposed` and `proposed_score` are what the queue showed, which it learns from.
        """
        from featurestore.reviews.decisions import label_named

        shown = None if proposed is None else label_named(proposed)
        answer = {"x": x, "y": y, "label": label_named(relation)}
        return self._add_review(reviewer, **answer, proposed=shown, proposed_score=proposed_score)

    def skip_review(self, x: str, y: str, *, reviewer: str | None = None) -> int:
        """Take a pair out of the queue without deciding it, and return the review's id."""
        return self._add_review(reviewer, action="skip", x=x, y=y)

    def undo_review(self, review_id: int | None = None, *, reviewer: str | None = None) -> int:
        """Take back a decision or a skip, by default the reviewer's latest. Returns its id.

        This adds a row. The pair's previous decision, if any, is in force again.
        """
        if review_id is None:
            latest = self.latest_review(reviewer)
            if latest is None:
                raise FeatureStoreError("This reviewer has nothing to undo.")
            review_id = latest.id
        self._add_review(reviewer, undoes=review_id)
        return review_id

    def latest_review(self, reviewer: str | None = None) -> Review | None:
        """A reviewer's latest decision or skip that has not been undone."""
        from featurestore.reviews import decisions

        with self.database.begin() as connection:
            return decisions.latest_of(connection, reviewer)

    def decisions(self, x: str | None = None, y: str | None = None) -> list[Decision]:
        """The decisions in force: all, one phrase's, or one pair's. `x` comes first in each."""
        from featurestore.reviews import decisions

        with self.database.begin() as connection:
            return decisions.in_force(connection, x, y)

    def review_history(self, last: int | None = None) -> list[Review]:
        """Every decision, skip and undo, or the `last` few, newest first."""
        from featurestore.reviews import decisions

        return decisions.history(self.database, last)

    def may_review(self) -> bool:
        """Whether decisions can be recorded: not by a reader, on a replica or at a snapshot."""
        from featurestore.reviews import decisions

        with self.database.begin() as connection:
            return not snapshot_of(self.database) and decisions.may_write(connection)

    def import_decisions(
        self,
        pairs: Any,
        *,
        reviewer: str | None = None,
        file_columns: str | None = None,
        **file_options: Any,
    ) -> Imported:
        """Record a file's or an object's rows of x, y and relation: all of them, or none.

        Rows that are already in force, or have no relation, add nothing. `file_options` are
        `encoding`, `header` and `sheet`, as for `materialize`.
        """
        from featurestore.readers.pairs.roles import FileFormat
        from featurestore.reviews.files import import_decisions

        require_current(self.database)
        form = FileFormat(file_columns, tagged=False, wants_labels=True, **file_options)
        return import_decisions(self.database, pairs, reviewer, form)

    def export_decisions(self, path: str | PathLike[str], *, overwrite: bool = False) -> int:
        """Write the decisions in force as CSV, with who and when, and return their number."""
        from featurestore.reviews.files import export_decisions

        return export_decisions(self.database, Path(path), overwrite)

    def _add_review(self, reviewer: str | None, **row: Any) -> int:
        from featurestore.reviews import decisions

        require_current(self.database)
        with self.database.begin() as connection:
            return decisions.add(connection, [row], reviewer)[0]
