"""A model of the six relations, taught from the store's lexicons with no labelled pairs."""
