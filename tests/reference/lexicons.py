"""The paraphrase and translation groups."""

from math import inf

from tests.reference.lexical import ratio

SAME_IN_BOTH_VERSIONS = {
    "abstract": "Abstract",
    "adjacent": "Adjacent",
    "agiga_sim": "AGigaSim",
    "char_count_diff": "CharCountDiff",
    "char_log_cr": "CharLogCR",
    "contains_x": "ContainsX",
    "glue_rule": "GlueRule",
    "google_ngram_sim": "GoogleNgramSim",
    "identity": "Identity",
    "lexical": "Lexical",
    "log_count": "LogCount",
    "monotonic": "Monotonic",
    "phrase_penalty": "PhrasePenalty",
    "rarity_penalty": "RarityPenalty",
    "source_terminals_but_no_target": "SourceTerminalsButNoTarget",
    "source_words": "SourceWords",
    "target_terminals_but_no_source": "TargetTerminalsButNoSource",
    "target_words": "TargetWords",
    "unaligned_source": "UnalignedSource",
    "unaligned_target": "UnalignedTarget",
    "word_count_diff": "WordCountDiff",
    "word_len_diff": "WordLenDiff",
    "word_log_cr": "WordLogCR",
}
# Each column's key in PPDB 1.0 and in 2.0.
PPDB_KEYS = {f"ppdb_{name}": (key, key) for name, key in SAME_IN_BOTH_VERSIONS.items()} | {
    "ppdb_lex_y_given_x": ("Lex(e|f)", "Lex(e2|e1)"),
    "ppdb_lex_x_given_y": ("Lex(f|e)", "Lex(e1|e2)"),
    "ppdb_neglogp_y_given_x": ("p(e|f)", "-logp(e2|e1)"),
    "ppdb_neglogp_x_given_y": ("p(f|e)", "-logp(e1|e2)"),
    "ppdb_neglogp_y_given_x_lhs": ("p(e|f,LHS)", "-logp(e2|e1,LHS)"),
    "ppdb_neglogp_x_given_y_lhs": ("p(f|e,LHS)", "-logp(e1|e2,LHS)"),
    "ppdb_neglogp_y_given_lhs": ("p(e|LHS)", "-logp(e2|LHS)"),
    "ppdb_neglogp_x_given_lhs": ("p(f|LHS)", "-logp(e1|LHS)"),
    "ppdb_neglogp_lhs_given_y": ("p(LHS|e)", "-logp(LHS|e2)"),
    "ppdb_neglogp_lhs_given_x": ("p(LHS|f)", "-logp(LHS|e1)"),
}
PARAPHRASE_COLUMNS = ["ppdb_found", *PPDB_KEYS]
NO_RULE = dict.fromkeys(PARAPHRASE_COLUMNS) | {"ppdb_found": 0}
TRANSLATION_COLUMNS = [
    f"trans_{name}"
    for name in ["xmin", "xmax", "xmean", "pooled_x", "ymin", "ymax", "ymean", "pooled_y"]
]


def rule_value(rule, *keys):
    text = next((rule.features[key] for key in keys if key in rule.features), "NA")
    return None if text == "NA" else float(text)


def paraphrase_features(rules, tags_x):
    def rank(rule):
        score = rule_value(rule, "PPDB2.0Score")
        cost = rule_value(rule, *PPDB_KEYS["ppdb_neglogp_y_given_x_lhs"])
        return (
            rule.lhs != tags_x,
            inf if score is None else -score,
            inf if cost is None else cost,
            rule.lhs.encode(),
        )

    if not rules:
        return NO_RULE
    best = min(rules, key=rank)
    return {"ppdb_found": 1} | {name: rule_value(best, *keys) for name, keys in PPDB_KEYS.items()}


def translation_shares(x, y):
    """From each side's list of sets, each side's list of shares."""
    shares_x, shares_y = [], []
    for of_x, of_y in zip(x, y, strict=True):
        common = len(of_x & of_y)
        shares_x.append(ratio(common, len(of_x)))
        shares_y.append(ratio(common, len(of_y)))
    return shares_x, shares_y


def translation_features(shares_x, shares_y):
    """From shares by language, each list ending with the pooled share."""
    values = []
    for *by_language, pooled in (shares_x, shares_y):
        values += min(by_language), max(by_language), sum(by_language) / len(by_language), pooled
    return zip(TRANSLATION_COLUMNS, values, strict=True)
