"""The WordNet group, through NLTK."""

import re

from featurestore.sources.wordnet.morphology import FUNCTION_WORDS

POINTERS = {
    "up": lambda synset: synset.hypernyms() + synset.instance_hypernyms(),
    "also_see": lambda synset: synset.also_sees(),
    "attribute": lambda synset: synset.attributes(),
    "cause": lambda synset: synset.causes(),
    "entailment": lambda synset: synset.entailments(),
    "holonym": lambda s: s.member_holonyms() + s.part_holonyms() + s.substance_holonyms(),
    "meronym": lambda s: s.member_meronyms() + s.part_meronyms() + s.substance_meronyms(),
    "similar_to": lambda synset: synset.similar_tos(),
}
OTHER_POINTERS = list(POINTERS)[1:]
RELATIONS = [
    *("equivalent", "forward", "reverse", "alternative", "opposite"),
    *OTHER_POINTERS,
    *("derivation", "pertainym", "unrelated", "oov"),
]
COLUMNS_BY_POS = {pos: [f"wn_{name}_{pos}" for name in RELATIONS] for pos in [*"nvar", "any"]}
COLUMNS = [column for columns in COLUMNS_BY_POS.values() for column in columns]
OUT_OF_VOCABULARY = [0] * (len(RELATIONS) - 1) + [1]


def reachable(start, pointer):
    seen, waiting = {start}, [start]
    while waiting:
        for synset in pointer(waiting.pop()):
            if synset not in seen:
                seen.add(synset)
                waiting.append(synset)
    return seen - {start}


def lower_names(lemmas):
    return {lemma.name().lower() for lemma in lemmas}


def by_rule(wordnet, word, pos):
    rules = wordnet.MORPHOLOGICAL_SUBSTITUTIONS[pos]
    return [word.removesuffix(suffix) + end for suffix, end in rules if word.endswith(suffix)]


def misreads(wordnet, form, base, pos):
    """Whether a suffix rule has turned the function word at the end of `form` into another word."""
    word, stem = (re.split("[_-]", text)[-1] for text in (form, base))
    is_auxiliary = word in ("does", "doing", "being", "having") and stem in ("do", "be", "have")
    return word in FUNCTION_WORDS and stem in by_rule(wordnet, word, pos) and not is_auxiliary


def morphy(wordnet, form, pos):
    return [base for base in wordnet._morphy(form, pos) if not misreads(wordnet, form, base, pos)]


def word_bases(wordnet, word, pos, place):
    """What the first, an inner or the last word of a phrase may be an inflection of."""
    found = [base for base in morphy(wordnet, word, pos) if not re.search("[_-]", base)]
    guesses = [
        base for base in by_rule(wordnet, word, pos) if not misreads(wordnet, word, base, pos)
    ]
    leads_a_verb = (pos, place) == ("v", "first")
    if leads_a_verb and (doubled := re.fullmatch(r"(.*([^y]))\2(ed|ing)", word)):
        guesses.append(doubled[1])
    if leads_a_verb and word.endswith("ied"):
        guesses.append(word[:-3] + "y")
    if leads_a_verb or place == "last":
        found += [base for base in guesses if base not in wordnet._morphy(base, pos)]
    if (pos, place) == ("v", "last"):
        found += morphy(wordnet, word, "n")
    return [base for base in found if leads_a_verb or base not in FUNCTION_WORDS]


def base_forms(wordnet, form, pos):
    """NLTK's, then the lemmas that differ by inflections of the last word and one other."""
    found = morphy(wordnet, form, pos)
    *parts, last = re.split("([_-])", form)
    if not parts:
        return found
    starts = ["".join(parts)] + [
        "".join([*parts[:at], base, *parts[at + 1 :]])
        for at in range(0, len(parts), 2)
        for base in word_bases(wordnet, parts[at], pos, "inner" if at else "first")
    ]
    ends = [last, *word_bases(wordnet, last, pos, "last")]
    phrases = {start + end for start in starts for end in ends} - set(found)
    return found + sorted(phrase for phrase in phrases if phrase in wordnet._morphy(phrase, pos))


def synsets_of(wordnet, phrase, pos):
    bases = base_forms(wordnet, phrase.replace(" ", "_"), pos)
    return [lemma.synset() for base in bases for lemma in wordnet.lemmas(base, pos)]


def look_up(wordnet, phrase):
    """For each part of speech, the sets that the relations compare."""
    word = phrase.replace(" ", "_")
    entries = {}
    for pos in "nvar":
        synsets = synsets_of(wordnet, word, pos)
        lemmas = [lemma for synset in synsets for lemma in synset.lemmas()]
        # Names stand for synsets, because strings hash far quicker than NLTK's objects.
        entries[pos] = {
            "synsets": {synset.name() for synset in synsets},
            "bases": set(base_forms(wordnet, word, pos)),
            "forms": lower_names(lemmas),
            "antonyms": lower_names(other for lemma in lemmas for other in lemma.antonyms()),
            "pertainyms": lower_names(other for lemma in lemmas for other in lemma.pertainyms()),
            "derived": lower_names(
                other for lemma in lemmas for other in lemma.derivationally_related_forms()
            ),
        } | {
            name: {other.name() for synset in synsets for other in reachable(synset, pointer)}
            for name, pointer in POINTERS.items()
        }
    entries["any"] = {
        key: set().union(*(entry[key] for entry in entries.values())) for key in entries["n"]
    }
    return entries


def meets(first, second):
    return 0 if first.isdisjoint(second) else 1


def relations(x, y):
    """The indicators, in the order of RELATIONS."""
    if not x["synsets"] or not y["synsets"]:
        return OUT_OF_VOCABULARY
    equivalent = meets(x["synsets"], y["synsets"])
    forward = meets(x["up"], y["synsets"])
    reverse = meets(y["up"], x["synsets"])
    opposite = meets(x["antonyms"], y["bases"])
    alternative = 0 if equivalent or forward or reverse or opposite else meets(x["up"], y["up"])
    values = [equivalent, forward, reverse, alternative, opposite]
    if equivalent:
        values += [0] * (len(OTHER_POINTERS) + 2)
    else:
        values += [meets(x[name], y["synsets"]) for name in OTHER_POINTERS]
        values.append(meets(x["derived"], y["forms"]) or meets(x["derived"], y["derived"]))
        values.append(meets(x["pertainyms"], y["forms"]))
    return [*values, int(not any(values)), 0]


def wordnet_features(x, y):
    values = []
    for pos in COLUMNS_BY_POS:
        values += relations(x[pos], y[pos])
    return zip(COLUMNS, values, strict=True)
