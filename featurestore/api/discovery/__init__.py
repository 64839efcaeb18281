"""The facade's methods for terms, their relatives and lexicon files."""
