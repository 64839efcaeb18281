"""The index of terms: what the corpora say about their own words and phrases."""
