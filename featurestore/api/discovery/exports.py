"""The facade's methods for exporting lexicons."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from featurestore.api.classifiers import LearningMethods
from featurestore.relations import DEFAULT_THRESHOLD

if TYPE_CHECKING:
    from featurestore.readers.files import PathLike
    from featurestore.sources.loading import Progress


class ExportMethods(LearningMethods):
    """Exporting lexicons."""

    def export_lexicon(
        self,
        path: PathLike,
        format: str | None = None,
        *,
        threshold: float | None = None,
        relation: str | Sequence[str] = (),
        rules: bool = False,
        model: str | None = None,
        allow_stale: bool = False,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> int:
        """Write the rules that score at least `threshold`, by default 0.5, and count them.

        `format` is tsv, ppdb, solr, postgres or skos; by default the file's suffix decides. The
        rules are the relatives found for the corpora's terms. With `rules` or a `model`, by default
        ready, they are the loaded paraphrase rules, which the model labels first if need be.
        """
        from featurestore.discovery.exports.lexicon import Export, export_relatives, export_rules

        relations = [relation] if isinstance(relation, str) else relation
        least = DEFAULT_THRESHOLD if threshold is None else float(threshold)
        export = Export(Path(path), format, least, relations, overwrite)
        if not (rules or model):
            return export_relatives(self.database, export, allow_stale)
        labeller = self.model(model or "ready")
        return export_rules(self.database, labeller, export, allow_stale, progress)
