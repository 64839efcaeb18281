"""The ways in which a tokeniser may have split a word."""

import string
from itertools import pairwise, product

ESCAPES = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}
ESCAPES |= {"\\/": "/", "\\*": "*"}
RANGES = [(0xA1, 0xA9), (0x2010, 0x205E), (0x20A0, 0x20BF), (0x2190, 0x22FF)]
SEPARATORS = {chr(point) for first, last in RANGES for point in range(first, last + 1)}
SEPARATORS |= set(string.punctuation + "«®°±´·»¿×÷™") - {"_"}
UNITS = "am pm mg kg ml mm cm km nm ft lb lbs oz mph kb mb gb tb hz khz mhz ghz"
FUSED = """
    can+not gon+na wan+na got+ta haf+ta out+ta lem+me gim+me du+n+no i+m i+ve you+re they+re that+s
    ai+nt are+nt ca+nt could+nt did+nt do+nt does+nt had+nt has+nt have+nt is+nt should+nt was+nt
    were+nt wo+nt would+nt
"""
PARTS = {word.replace("+", ""): word.split("+") for word in FUSED.split()}
CLITICS = {f"{mark}{end}" for mark in "'’" for end in ["s", "d", "m", "re", "ve", "ll"]}
CLITICS |= {"n't", "n’t"}
ENDINGS = set(UNITS.split())


def unescaped(word):
    for escape, character in ESCAPES.items():
        word = word.replace(escape, character)
    return word


def separates(word, at):
    around = word[at - 1 : at] + word[at + 1 : at + 2]
    in_number = word[at] in ".," and len(around) == 2 and set(around) <= set(string.digits)
    return word[at] in SEPARATORS and not in_number


def split_points(word):
    points = {0, len(word)}
    for at in range(len(word)):
        if separates(word, at):
            points |= {at, at + 1}
    for start, stop in pairwise(sorted(points)):
        piece = word[start:stop]
        if word[stop - 1 : stop + 2] in ("n't", "n’t") and stop + 2 in points:
            points.add(stop - 1)
            piece = piece[:-1]
        unit = piece.lstrip(string.digits + ".,")
        if unit in ENDINGS:
            points.add(start + len(piece) - len(unit))
        for part in PARTS.get(piece, ()):
            start += len(part)
            points.add(start)
    return sorted(points)


def tokenisations(word):
    """Every list of tokens that spells the word and is cut only at its split points."""
    if word.isalpha() and word not in PARTS:
        return [[word]]
    if word in CLITICS or (set(word) <= SEPARATORS and word not in ESCAPES):
        return [[word]]
    word = unescaped(word)
    inner = split_points(word)[1:-1]
    ways = []
    for chosen in product([False, True], repeat=len(inner)):
        cuts = [0, *(point for point, cut in zip(inner, chosen, strict=True) if cut), len(word)]
        ways.append([word[start:stop] for start, stop in pairwise(cuts)])
    return ways


def spellings(phrase):
    """Every list of tokens for a phrase. Except in a lone clitic, either apostrophe will do."""
    choices = list(product(*map(tokenisations, phrase.split())))
    for choice in choices:
        tokens = [token for way in choice for token in way]
        if len(choices) == 1 and len(tokens) == 1:
            yield tokens
        else:
            either = ({t, t.replace("’", "'"), t.replace("'", "’")} for t in tokens)
            yield from map(list, product(*either))
