"""The keys on PPDB's lines, and the column that each one fills."""

_SHARED = {
    "ppdb2_score": "PPDB2.0Score",
    "ppdb1_score": "PPDB1.0Score",
    "abstract": "Abstract",
    "adjacent": "Adjacent",
    "agiga_sim": "AGigaSim",
    "char_count_diff": "CharCountDiff",
    "char_log_cr": "CharLogCR",
    "contains_x": "ContainsX",
    "equivalence": "Equivalence",
    "exclusion": "Exclusion",
    "forward_entailment": "ForwardEntailment",
    "glue_rule": "GlueRule",
    "google_ngram_sim": "GoogleNgramSim",
    "identity": "Identity",
    "independent": "Independent",
    "lexical": "Lexical",
    "log_count": "LogCount",
    "monotonic": "Monotonic",
    "mvlsa_sim": "MVLSASim",
    "other_related": "OtherRelated",
    "phrase_penalty": "PhrasePenalty",
    "rarity_penalty": "RarityPenalty",
    "reverse_entailment": "ReverseEntailment",
    "source_complexity": "SourceComplexity",
    "source_formality": "SourceFormality",
    "source_terminals_but_no_target": "SourceTerminalsButNoTarget",
    "source_words": "SourceWords",
    "target_complexity": "TargetComplexity",
    "target_formality": "TargetFormality",
    "target_terminals_but_no_source": "TargetTerminalsButNoSource",
    "target_words": "TargetWords",
    "unaligned_source": "UnalignedSource",
    "unaligned_target": "UnalignedTarget",
    "word_count_diff": "WordCountDiff",
    "word_len_diff": "WordLenDiff",
    "word_log_cr": "WordLogCR",
}


def _keys(p: str, x: str, y: str) -> dict[str, str]:
    return _SHARED | {
        "lex_y_given_x": f"Lex({y}|{x})",
        "lex_x_given_y": f"Lex({x}|{y})",
        "neglogp_y_given_x": f"{p}({y}|{x})",
        "neglogp_x_given_y": f"{p}({x}|{y})",
        "neglogp_y_given_x_lhs": f"{p}({y}|{x},LHS)",
        "neglogp_x_given_y_lhs": f"{p}({x}|{y},LHS)",
        "neglogp_y_given_lhs": f"{p}({y}|LHS)",
        "neglogp_x_given_lhs": f"{p}({x}|LHS)",
        "neglogp_lhs_given_y": f"{p}(LHS|{y})",
        "neglogp_lhs_given_x": f"{p}(LHS|{x})",
    }


# Column to key. Version 1.0 writes p(...), but its values are negative logarithms too.
KEYS_V1 = _keys("p", "f", "e")
KEYS_V2 = _keys("-logp", "e1", "e2")
NUMBER_COLUMNS = list(KEYS_V1)
# Key, of either version, to its place in NUMBER_COLUMNS.
KEY_POSITIONS = {key: at for keys in (KEYS_V1, KEYS_V2) for at, key in enumerate(keys.values())}
