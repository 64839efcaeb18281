"""What a project file has applied."""

__all__: list[str] = []
