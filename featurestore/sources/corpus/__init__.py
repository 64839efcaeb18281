"""Loading parsed corpora."""
