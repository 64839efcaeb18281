"""Corpora in CoNLL, XML, Penn brackets and plain text."""
