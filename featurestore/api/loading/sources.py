"""The facade's methods for sources in general, WordNet and corpora."""

from typing import TYPE_CHECKING

from featurestore.api.base import Connected

if TYPE_CHECKING:
    from featurestore.models import Source
    from featurestore.parallel.cluster import Scheduler
    from featurestore.readers.files import PathLike, Paths
    from featurestore.sources.loading import LoadResult, Progress
    from featurestore.sources.retiring import Need
    from featurestore.sources.unloading import UnloadResult


class SourceMethods(Connected):
    """Sources in general, WordNet and corpora."""

    def load_wordnet(
        self,
        folder: PathLike | None = None,
        *,
        name: str | None = None,
        replace: str | None = None,
        licence: str | None = None,
        progress: Progress | None = None,
    ) -> LoadResult:
        """Load WordNet from a folder of its database files, or else from NLTK's data."""
        from featurestore.sources.loading import LoadOptions
        from featurestore.sources.wordnet.loader import load_wordnet

        options = LoadOptions(name, licence, progress=progress, replace=replace)
        return load_wordnet(self.database, folder, options)

    def load_corpus(
        self,
        paths: Paths,
        *,
        name: str | None = None,
        replace: str | None = None,
        drop_missing: bool = False,
        licence: str | None = None,
        model: PathLike | None = None,
        format: str | None = None,
        encoding: str = "utf-8",
        skip_bad: bool = False,
        progress: Progress | None = None,
        scheduler: Scheduler = None,
    ) -> LoadResult:
        """Load files or folders as one corpus: CoNLL, CoreNLP or Gigaword XML, trees or text.

        Plain text is parsed by `model`, the name or folder of a spaCy model: by default
        en_core_web_sm, which is downloaded once. `format` overrides what each file looks like.
        Parsing runs on this machine's cores, or else on `scheduler`: a Dask scheduler's address, a
        Dask client, or any Executor.

        In every load method, `replace` names a source whose place the new one takes, in one
        transaction. The old source is kept while a snapshot, a model or a set needs it.
        Giving only some of its files is refused, unless you pass `drop_missing`.
        """
        from featurestore.sources.corpus.loader import load_corpus
        from featurestore.sources.loading import LoadOptions

        options = LoadOptions(name, licence, encoding, skip_bad, progress, replace, drop_missing)
        return load_corpus(self.database, paths, options, format, model, scheduler)

    def sources(self, *, retired: bool = False) -> list[Source]:
        """What is loaded, oldest first. `retired` adds the replaced sources that are still kept."""
        from featurestore.sources.listing import list_sources

        return list_sources(self.database, retired)

    def source_needs(self) -> dict[int, list[Need]]:
        """The snapshots, models and sets that need each source, by the source's id."""
        from featurestore.sources.retiring import needs

        with self.database.begin() as connection:
            return needs(connection)

    def unload(self, name: str, *, force: bool = False) -> UnloadResult:
        """Delete a source, as if it had never been loaded. Training sets keep their values.

        A retired source is named NAME@ID. A source that a named snapshot or a promoted model
        needs, or that holds files for another source, is refused, unless you pass `force`.
        """
        from featurestore.sources.unloading import unload

        return unload(self.database, name, force)
