"""From one term to its relatives: terms, candidates, ranking and lexicon exports."""
