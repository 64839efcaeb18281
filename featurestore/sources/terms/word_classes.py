"""Each token's part of speech, from whatever its parser gave: tags, or only relations."""

import re
from enum import IntEnum


class WordClass(IntEnum):
    """The classes from ADJECTIVE on can be part of a noun phrase, and from NOUN on can end one."""

    PUNCTUATION = 0
    FUNCTION = 1
    NUMBER = 2
    UNTAGGED = 3
    VERB = 4
    ADVERB = 5
    ADJECTIVE = 6
    NOUN = 7
    NAME = 8


# Besides closed-class words, these are the adjectives that count or point, and so start no term.
_FUNCTION_WORDS = """
    a about above according across additional after again against al all almost along already also
    although always am among an and another any anything are around as at be because been before
    being below between both but by can cannot certain corresponding could despite did different do
    does doing done during e.g e.g. each eg either else entire especially et etc etc. even ever
    every everything few fewer following for former from further had has have having he hence her
    here hers herself him himself his how however i i.e i.e. ie if in including into is it its
    itself just latter least less many may me might more moreover most much must my myself neither
    no nor not nothing now numerous of off often on once one only onto or other others our ours out
    over own particular per previous rather respective respectively same several shall she should
    similar since so some someone something such than that the their theirs them themselves then
    there therefore these they this those though through throughout thus to too toward towards
    under unless until up upon us various versus very via vs vs. was we were what whatever when
    where whereas whether which while who whom whose why will with within without would yet you
    your yours 's ’s n't n’t 're 've 'll 'd 'm al.
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())

_BY_UNIVERSAL_TAG = {
    "NOUN": WordClass.NOUN,
    "PROPN": WordClass.NAME,
    "VERB": WordClass.VERB,
    "ADJ": WordClass.ADJECTIVE,
    "ADV": WordClass.ADVERB,
}
_BY_PENN_PREFIX = {
    "NNP": WordClass.NAME,
    "NN": WordClass.NOUN,
    "FW": WordClass.NOUN,
    "VB": WordClass.VERB,
    "JJ": WordClass.ADJECTIVE,
    "AFX": WordClass.ADJECTIVE,
    "RB": WordClass.ADVERB,
    "CD": WordClass.NUMBER,
    **dict.fromkeys(("CC", "DT", "IN", "MD", "PRP", "RP", "TO", "UH", "W"), WordClass.FUNCTION),
}
# The relations of Universal Dependencies, Stanford's scheme and spaCy's.
_RELATIONS = {
    WordClass.NOUN: "nsubj nsubjpass obj dobj iobj pobj dative attr appos nmod obl poss compound "
    "nn flat npadvmod tmod",
    WordClass.ADJECTIVE: "amod acomp",
    WordClass.ADVERB: "advmod",
    WordClass.VERB: "root xcomp ccomp advcl acl relcl rcmod partmod infmod vmod pcomp csubj "
    "parataxis",
    WordClass.NUMBER: "nummod num",
    WordClass.FUNCTION: "det case prep mark cc aux auxpass cop expl prt fixed mwe agent discourse",
}
_BY_RELATION = {name: found for found, names in _RELATIONS.items() for name in names.split()}
_LONGEST_WORD = 40
_NO_WORD = re.compile(r'^\W|[\s()\[\]{}<>=,;:"|@\\]')


def class_by_tag(form: str, universal_tag: str | None, tag: str | None) -> WordClass:
    """A word's class, or UNTAGGED if only its relation can tell."""
    if not any(map(str.isalpha, form)):
        return WordClass.NUMBER if any(map(str.isdigit, form)) else WordClass.PUNCTUATION
    # Taggers often miss acronyms and symbols such as US, WHO and p53.
    is_acronym = len(form) > 1 and form.isupper()
    if form.lower() in FUNCTION_WORDS and not (is_acronym and (tag or "").startswith("NN")):
        return WordClass.FUNCTION
    if len(form) > _LONGEST_WORD or _NO_WORD.search(form):
        return WordClass.PUNCTUATION
    if form[0].isalpha() and any(map(str.isdigit, form)):
        return WordClass.NOUN
    if form.islower() and (universal_tag == "PROPN" or tag in ("NNP", "NNPS")):
        return WordClass.NOUN  # Taggers take technical words for names.
    if universal_tag and universal_tag != "X":
        other = WordClass.NUMBER if universal_tag == "NUM" else WordClass.FUNCTION
        return _BY_UNIVERSAL_TAG.get(universal_tag, other)
    classes = (found for prefix, found in _BY_PENN_PREFIX.items() if (tag or "").startswith(prefix))
    return next(classes, WordClass.UNTAGGED)


def relation_of(label: str) -> str:
    """An edge's label without its subtype and marker words: nmod for nmod:poss and nmod_such_as."""
    return label.partition("_")[0].partition(":")[0]


def class_by_relation(label: str) -> WordClass:
    return _BY_RELATION.get(relation_of(label), WordClass.UNTAGGED)
