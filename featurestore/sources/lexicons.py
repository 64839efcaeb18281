"""What the loaders of frequencies, rules and translations share."""

from featurestore.errors import InputError
from featurestore.sources.loading import Load


def counted(load: Load, unit: str, rows: int) -> dict[str, int]:
    """A source's row counts. An empty source is refused: it would turn NULL features into 0."""
    if not rows:
        causes = [*map(str, load.reading.first_skipped[:1]), *load.notes]
        problem = ". ".join([f"found no {unit}, so nothing was loaded", *causes])
        raise InputError(load.files[0], None, problem)
    return {unit: rows}
