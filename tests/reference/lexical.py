"""The lexical group."""

from itertools import zip_longest

from nltk import edit_distance


def ratio(part, whole):
    return part / whole if whole else 0.0


def lexical_features(x, y, tags_x, tags_y):
    length_x, length_y = len(x.split()), len(y.split())
    single_words = length_x == length_y == 1
    tagged = tags_x and tags_y
    return {
        "lex_lexical": int(single_words),
        "lex_phrase": int(length_x > 1 and length_y > 1),
        "lex_xiny": int(x in y),
        "lex_yinx": int(y in x),
        "lex_poseq": int(tags_x == tags_y) if tagged else None,
        "lex_coarseposeq": int(single_words and tags_x[0] == tags_y[0]) if tagged else None,
        "lex_posoverlap": len(set(tags_x.split()) & set(tags_y.split())) if tagged else None,
        "lex_len_x": length_x,
        "lex_len_y": length_y,
        "lex_levenshtein": edit_distance(x, y),
        "lex_jaccard": ratio(len(set(x) & set(y)), len(set(x) | set(y))),
        "lex_hamming": sum(a != b for a, b in zip_longest(x, y, fillvalue=" ")),
    }
