"""PPDB's rule files."""
