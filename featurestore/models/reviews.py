"""People's decisions about pairs."""

__all__: list[str] = []
