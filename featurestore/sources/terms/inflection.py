"""Base forms: from the corpus's lemmas where it has them, and else from endings."""

from collections import Counter
from collections.abc import Container

_IRREGULAR = {
    "men": "man",
    "women": "woman",
    "children": "child",
    "mice": "mouse",
    "lice": "louse",
    "geese": "goose",
    "feet": "foot",
    "teeth": "tooth",
}
_NOT_PLURAL = frozenset(
    ("news", "series", "species", "lens", "bias", "canvas", "diabetes", "measles", "pancreas")
)
_REGULAR = (("ies", "y"), ("s", ""), ("ses", "s"), ("xes", "x"), ("hes", "h"), ("oes", "o"))
_LATIN = (("ci", "cus"), ("li", "lus"), ("ei", "eus"), ("ae", "a"), ("ia", "ium"), ("ria", "rion"))
# These would merge unrelated words, so they apply only where a tag says that the word is inflected.
_PLURAL = (("es", "is"), ("ves", "f"), ("ves", "fe"), ("ices", "ix"), ("ices", "ex"))
_NEUTER = (("a", "um"), ("a", "on"))
_PAST = (("ied", "y"), ("ed", "e"), ("ed", ""))
_PARTICIPLE = (("ing", "e"), ("ing", ""))
_SHORTEST_BASE = 3


def base_form(
    form: str, lemma: str | None, tag: str | None, known: Container[str]
) -> tuple[str, bool]:
    """A token's base form in lower case, and whether the token is a plural of it.

    An ending is removed only if that leaves a `known` word.
    """
    word, tag = form.lower(), tag or ""
    if word in _NOT_PLURAL:
        return word, False
    # Taggers and lemmatizers often miss these plurals.
    latin = _without_ending(word, _LATIN, known) if form.islower() else None
    if singular := _IRREGULAR.get(word) or latin:
        return singular, True
    singular = _singular(form, tag, known)
    if lemma and lemma != word:
        is_plural = lemma == singular or tag in ("NNS", "NNPS") or word.endswith("s")
        return (singular or lemma, True) if is_plural else (lemma, False)
    # Lemmatizers leave alone the plurals that they take for names.
    if singular and (not lemma or tag in ("NNS", "NNPS") or form[-2:-1].isupper()):
        return singular, True
    if lemma:
        return word, False
    if tag == "VBG":
        return _without_ending(word, _PARTICIPLE, known) or word, False
    if tag in ("VBD", "VBN") or not (tag or word.endswith("eed")):
        return _without_ending(word, _PAST, known) or word, False
    return word, False


def _singular(form: str, tag: str, known: Container[str]) -> str | None:
    word = form.lower()
    if form.endswith("s") and form[-3:-1].isupper():
        return word[:-1]
    if form.isupper() or word.endswith(("ss", "us", "is", "ics")):
        return None
    if tag in ("NNS", "NNPS"):
        return _without_ending(word, _REGULAR + _PLURAL + _NEUTER, known)
    return None if tag in ("NN", "NNP", "JJ", "RB") else _without_ending(word, _REGULAR, known)


def _without_ending(
    word: str, endings: tuple[tuple[str, str], ...], known: Container[str]
) -> str | None:
    for ending, replacement in endings:
        if word.endswith(ending):
            stem = word.removesuffix(ending)
            bases = [stem + replacement]
            if ending in ("ed", "ing") and not replacement and stem[-1:] == stem[-2:-1]:
                bases.append(stem[:-1])
            for base in bases:
                if len(base) >= _SHORTEST_BASE and base in known:
                    return base
    return None


def choose_bases(
    votes: dict[str, Counter[tuple[str, bool]]],
) -> tuple[dict[str, str], dict[str, str]]:
    """Each word's base form and its singular, by the majority of its tokens.

    One answer for each word, and not for each token, evens out a tagger's mistakes.
    """
    bases, singulars = {}, {}
    for word, counts in votes.items():
        base, is_plural = min(counts, key=lambda vote: (-counts[vote], vote))
        bases[word] = base
        singulars[word] = base if is_plural else word
    # "bindings" leads to "binding", which may itself count as a form of "bind".
    return {word: bases.get(base, base) for word, base in bases.items()}, singulars


def regular_plural(phrase: str) -> str:
    if phrase.endswith(("s", "x", "z", "ch", "sh")):
        return f"{phrase}es"
    if phrase.endswith("y") and phrase[-2:-1] not in "aeiou":
        return f"{phrase[:-1]}ies"
    return f"{phrase}s"
