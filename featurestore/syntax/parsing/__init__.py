"""The parts of a grammar: its rules, its lexicon and the CKY parser."""
