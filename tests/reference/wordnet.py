"""The WordNet group, through NLTK."""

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


def look_up(wordnet, phrase):
    """For each part of speech, the sets that the relations compare."""
    word = phrase.replace(" ", "_")
    entries = {}
    for pos in "nvar":
        synsets = wordnet.synsets(word, pos)
        lemmas = [lemma for synset in synsets for lemma in synset.lemmas()]
        # Names stand for synsets, because strings hash far quicker than NLTK's objects.
        entries[pos] = {
            "synsets": {synset.name() for synset in synsets},
            "bases": set(wordnet._morphy(word, pos)),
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
