"""Lexicons as files for other programs: tables, PPDB, search engines and SKOS."""
