"""The commands for terms, their relatives and lexicon files."""
