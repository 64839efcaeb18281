"""The facade's methods for sources in general, WordNet and corpora."""

from typing import TYPE_CHECKING

from featurestore.store.base import Connected

if TYPE_CHECKING:
    from featurestore.readers.files import PathLike, Paths
    from featurestore.sources.loading import LoadResult, Progress


class SourceMethods(Connected):
    """Sources in general, WordNet and corpora."""

    def load_wordnet(
        self,
        folder: "PathLike | None" = None,
        *,
        name: str | None = None,
        licence: str | None = None,
        progress: "Progress | None" = None,
    ) -> "LoadResult":
        """Load WordNet from a folder of its database files, or else from NLTK's data."""
        from featurestore.sources.loading import LoadOptions
        from featurestore.sources.wordnet import load_wordnet

        return load_wordnet(self.database, folder, LoadOptions(name, licence, progress=progress))

    def load_corpus(
        self,
        paths: "Paths",
        *,
        name: str | None = None,
        licence: str | None = None,
        encoding: str = "utf-8",
        skip_bad: bool = False,
        progress: "Progress | None" = None,
    ) -> "LoadResult":
        """Load files or folders as one corpus."""
        from featurestore.sources.corpus import load_corpus
        from featurestore.sources.loading import LoadOptions

        options = LoadOptions(name, licence, encoding, skip_bad, progress)
        return load_corpus(self.database, paths, options)
