"""Thesauri and word vectors."""

__all__: list[str] = []
