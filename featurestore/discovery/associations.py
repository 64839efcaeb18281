"""A term's opposites, and the terms that are related to it in some other way."""

from featurestore.discovery.senses import Senses, sense_weights
from featurestore.discovery.term import Answers, Term, logistic, words_of

_NEGATIONS = ("non-", "non", "un", "in")
_CONTRASTS = (("hyper", "hypo"), ("up", "down"), ("over", "under"), ("pre", "post"),
              ("intra", "extra"), ("homo", "hetero"), ("endo", "exo"))  # fmt: skip
_MOST_SIBLINGS = 60
_POINTERS = {
    "holonym": (0.8, "the term is a part or member of it"),
    "meronym": (0.8, "it is a part or member of the term"),
    "attribute": (0.7, "one is a value of the other"),
    "pertainym": (0.7, "the term pertains to it"),
    "cause": (0.7, "the term causes it"),
    "entailment": (0.7, "the term entails it"),
    "similar_to": (0.6, "they are similar"),
    "also_see": (0.6, "the term refers to it"),
    "derivation": (0.55, "they are forms of one root"),
}


def opposites(term: Term) -> Answers:
    """Antonyms first, and then other kinds of the same thing, such as cat for dog."""
    answers = Answers()
    for link in term.senses.links:
        if link.pointer == "antonym":
            strength = 0.95 * term.senses.weights[link.synset_id] ** 0.5
            answers.offer(link.targets[0], strength, "WordNet has them as antonyms")
    answers.merge(term.in_context(_siblings(term)))
    answers.merge(_contrasting_terms(term))
    return answers


def associates(term: Term) -> Answers:
    """Both kinds of similarity together stay below one half."""
    answers = Answers()
    for link in term.senses.links:
        if link.pointer in _POINTERS:
            strength, meaning = _POINTERS[link.pointer]
            for position, lemma in enumerate(link.targets[:3]):
                weight = term.senses.weights[link.synset_id] * 0.8**position
                answers.offer(lemma, strength * weight, f"WordNet says that {meaning}")
    term.in_context(answers)
    for rank, (phrase, cosine) in enumerate(list(term.used_alike.items())[:25], 1):
        answers.add(phrase, 0.29 * max(cosine, 0), f"used in similar contexts (rank {rank})")
    for phrase, cosine in term.nearest.items():
        if cosine > 0.35:
            # A phrase that repeats the term is close to it, and tells little.
            strength = 0.29 * cosine * (0.6 if term.name in phrase else 1)
            answers.add(phrase, strength, f"close in meaning by the encoder ({cosine:.2f})")
    return answers


def _siblings(term: Term) -> Answers:
    answers, senses = Answers(), term.senses
    parents = {
        above.id: (senses.weights[sense.id], above.lemmas[0])
        for sense, above in senses.hypernyms()
        if above.steps == 1 and senses.weights[sense.id] > 0.45 and above.depth > 4
    }
    links = [
        link
        for link in term.lookups.hyponyms(list(parents))
        if link.target_id not in senses.weights
    ][:_MOST_SIBLINGS]
    profiles = term.lookups.profiles(link.targets[0] for link in links)
    for link in links:
        weight, parent = parents[link.synset_id]
        weight *= sense_weights(profiles[link.targets[0]]).get(link.target_id, 1) ** 0.5
        answers.offer(link.targets[0], 0.45 * weight, f"WordNet has both as kinds of “{parent}”")
    return answers


def _contrasting_terms(term: Term) -> Answers:
    """Known terms that differ by a negation, a contrasting prefix, or one word's antonym."""
    name, words, rewritten = term.name, words_of(term.name), {}
    if len(name) > 5:
        for prefix in _NEGATIONS:
            other = name.removeprefix(prefix) if name.startswith(prefix) else prefix + name
            rewritten[other] = f"they differ by the prefix “{prefix}”"
        for pair in _CONTRASTS:
            for old, new in (pair, pair[::-1]):
                if name.startswith(old):
                    rewritten[new + name.removeprefix(old)] = f"“{old}” contrasts with “{new}”"
    for place, word in enumerate(words if 1 < len(words) < 5 and term.indexes else ()):
        for link in Senses(term.lookups, word).links:
            if link.pointer == "antonym":
                other = " ".join([*words[:place], link.targets[0], *words[place + 1 :]])
                rewritten[other] = f"WordNet has “{word}” and “{link.targets[0]}” as antonyms"
    answers = Answers()
    for phrase, cosine in term.cosines(phrase for phrase in rewritten if phrase.strip()).items():
        if cosine > 0.5:
            answers.offer(phrase, 0.75 * logistic(14 * (cosine - 0.6)), rewritten[phrase])
    return answers
