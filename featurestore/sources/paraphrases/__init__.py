"""Paraphrase rules: loading, deriving and exporting them."""
