"""Stored relatives of terms."""

__all__: list[str] = []
