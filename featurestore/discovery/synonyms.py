"""A term's synonyms.

Similarity alone cannot tell a synonym from a sibling such as *left* and *right ventricle*. So a
high score takes a reason as well: WordNet, a definition in the text, or how the two are spelled.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import exp

from featurestore.discovery.senses import Senses, sense_weights
from featurestore.discovery.term import Answers, Term, counted, logistic, shortened, words_of
from featurestore.discovery.wording import acronyms, compare_words, respellings

_MOST_WORDS = 5  # Longer terms are not rewritten part by part.


def synonyms(term: Term) -> Answers:
    answers = term.in_context(_from_wordnet(term))
    answers.merge(_abbreviations(term))
    answers.merge(_paraphrases(term))
    answers.merge(_rewritings(term))
    _add_similar(term, answers)
    answers.merge(_abbreviations_of_synonyms(term, answers))
    return answers


def _from_wordnet(term: Term) -> Answers:
    """Both phrases have to be meant in the sense that they share."""
    answers, senses = Answers(), term.senses
    profiles = term.lookups.profiles(lemma for own in senses.own.values() for lemma in own.lemmas)
    for sense in senses.own.values():
        for position, lemma in enumerate(sense.lemmas):
            theirs = sense_weights(profiles[lemma]).get(sense.id, 1)
            strength = 0.95 * senses.weights[sense.id] * theirs**0.6 * 0.98**position
            answers.offer(lemma, strength, f"WordNet: both mean “{shortened(sense.definition)}”")
    return answers


def _abbreviations(term: Term) -> Answers:
    answers = Answers()
    definitions = term.lookups.abbreviations([term.name])
    for short, long, count, share in definitions:
        strength = (1 - 0.35**count) * share**0.5
        if len(short) < 2 or len(term.lookups.profile(short).synset_ids) > 4:
            strength *= 0.6  # It is mostly an ordinary word, or a letter.
        elif len(short) == 2 and count == 1:
            strength *= 0.65  # It may serve only one figure's legend.
        evidence = f"the text defines “{short}” as “{long}” {counted(count, 'time')}"
        answers.offer(long if short == term.name else short, strength, evidence)
    # Two wordings of one long form share their abbreviation.
    shorts = [short for short, *_ in definitions if short != term.name]
    others = [row for row in term.lookups.abbreviations(shorts) if row[1] != term.name]
    cosines = term.cosines(long for _, long, *_ in others)
    for short, long, *_ in others:
        is_longer = term.name in long.replace("-", " ") or long in term.name
        if short in shorts and cosines.get(long, 0) > 0.7 and not is_longer:
            answers.offer(long, 0.35, f"the text abbreviates both as “{short}”")
    return answers


def _abbreviations_of_synonyms(term: Term, answers: Answers) -> Answers:
    found, profiles = Answers(), term.lookups.profiles(answers)
    strong = {profiles[own].name or own: a.score for own, a in answers.items() if a.score > 0.4}
    for short, long, count, share in term.lookups.abbreviations(list(strong)):
        if long in strong and term.name not in (short, long) and short not in strong:
            strength = 0.7 * strong[long] * (1 - 0.35**count) * share
            found.offer(short, strength, f"the text defines it as the synonym “{long}”")
    return found


def _paraphrases(term: Term) -> Answers:
    answers = Answers()
    for paraphrase, cost, entailment in term.lookups.paraphrases(term.phrase):
        strength = 0.15 + 0.3 * (exp(-max(cost, 0)) if cost is not None else 0.3)
        if entailment:
            strength *= 1.5 if entailment == "Equivalence" else 0.3
        answers.offer(paraphrase, strength, "a paraphrase rule rewrites the term as this")
    return answers


def _rewritings(term: Term) -> Answers:
    """The terms of the corpora that differ from this one by a part that means the same."""
    answers = Answers()
    if not term.lookups.has("terms"):
        return answers
    rewritten = Answers()
    for phrase in respellings(term.name):
        rewritten.offer(phrase, 0.69, "another spelling")
    for phrase, strength, evidence in _with_a_part_replaced(term):
        rewritten.offer(phrase, strength, evidence)
    profiles = term.lookups.profiles(rewritten)
    cosines = term.cosines(phrase for phrase in rewritten if profiles[phrase].name)
    for phrase, answer in rewritten.items():
        if name := profiles[phrase].name:
            # An abbreviation need not look like its long form.
            needed = 0.3 if answer.score > 0.7 else 0.7
            closeness = logistic(14 * (cosines.get(phrase, needed) - needed))
            answers.offer(name, answer.score * closeness, answer.evidence[0])
    return answers


def _with_a_part_replaced(term: Term) -> Iterator[tuple[str, float, str]]:
    words = words_of(term.name)
    if not 1 < len(words) <= _MOST_WORDS:
        return
    spans = [(a, b) for a in range(len(words)) for b in range(a + 1, len(words) + 1)]
    parts = {(a, b): " ".join(words[a:b]) for a, b in spans if b - a < len(words)}
    profiles = term.lookups.profiles(parts.values())
    names = {part: profile.name or part for part, profile in profiles.items()}
    same: dict[str, list[tuple[str, float, str]]] = defaultdict(list)
    for short, long, count, share in term.lookups.abbreviations(list(names.values())):
        strength = 0.9 * (1 - 0.2**count) * share**0.25
        evidence = f"the text defines “{short}” as “{long}”"
        same[short].append((long, strength, evidence))
        same[long].append((short, strength, evidence))
    for (start, stop), part in parts.items():
        in_wordnet = _wordnet_equivalents(Senses(term.lookups, part), stop < len(words))
        for other, strength, evidence in (*same[names[part]], *in_wordnet):
            if other != part:
                yield " ".join([*words[:start], other, *words[stop:]]), strength, evidence


def _wordnet_equivalents(senses: Senses, is_modifier: bool) -> Iterator[tuple[str, float, str]]:
    """A part's synonyms and, before the head, its adjectives: kidney or renal failure."""
    part = senses.phrase
    for sense in senses.own.values():
        if (weight := senses.weights[sense.id]) > 0.2:
            for lemma in sense.lemmas:
                if lemma != senses.base_form(sense.id):
                    evidence = f"WordNet has “{part}” and “{lemma}” as synonyms"
                    yield lemma, 0.2 + 0.4 * weight**2, evidence
    for link in senses.links if is_modifier else ():
        if link.pointer in ("pertainym", "derivation") and link.targets[0] != senses.base_form(
            link.synset_id
        ):
            evidence = f"WordNet relates the forms “{part}” and “{link.targets[0]}”"
            yield link.targets[0], 0.55 if link.pointer == "pertainym" else 0.4, evidence


def _add_similar(term: Term, answers: Answers) -> None:
    """The encoder's and the corpora's nearest terms. By themselves they stay below one half."""
    words = words_of(term.name)
    shortenings = acronyms(words) if term.lookups.has("terms") else []
    candidates = list(dict.fromkeys([*term.nearest, *term.used_alike, *shortenings, *answers]))
    profiles, cosines = term.lookups.profiles(candidates), term.cosines(candidates)
    ranks = {name: rank for rank, name in enumerate(term.used_alike, 1)}
    kinds = {above.lemmas[0].split()[-1] for _, above in term.senses.hypernyms() if above.steps < 4}
    for phrase in candidates:
        profile, cosine = profiles[phrase], cosines.get(phrase)
        rank = ranks.get(profile.name or phrase)
        if cosine is None and rank is None:
            continue
        odds, reason = compare_words(words, words_of(profile.name or phrase), kinds)
        odds += 7 * ((cosine or 0.3) - 0.85) + (1.6 * rank**-0.4 if rank else 0)
        if {term.profile.tag, profile.tag} not in ({"noun", "name"}, {profile.tag}):
            odds -= 1.5 * (term.in_corpus and profile.tag is not None)
        ours, theirs = term.senses.weights, profile.synset_ids
        if ours and theirs and ours.keys().isdisjoint(theirs):
            odds -= 1.2  # WordNet knows both, and keeps them apart.
        evidence = [reason] if reason else []
        if cosine is not None and cosine > 0.5:
            evidence.append(f"close in meaning by the encoder ({cosine:.2f})")
        if rank:
            evidence.append(f"used in similar contexts (rank {rank})")
        if evidence:
            answers.add(phrase, 0.45 * logistic(odds), "; ".join(evidence))
