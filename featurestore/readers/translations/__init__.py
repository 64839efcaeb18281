"""Dictionaries, phrase tables and word-aligned text."""
