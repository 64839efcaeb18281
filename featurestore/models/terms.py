"""A corpus's terms."""

__all__: list[str] = []
