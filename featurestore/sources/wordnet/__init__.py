"""Loading WordNet."""
