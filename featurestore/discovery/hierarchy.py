"""A term's broader and narrower terms."""

from featurestore.discovery.placement import place
from featurestore.discovery.senses import sense_weights
from featurestore.discovery.term import Answers, Term, counted, logistic, shortened, words_of

_MOST_HYPONYMS = 300
# WordNet's top levels, such as entity and abstraction, say little about a term.
_VAGUE_DEPTH = 4
# Beside a thesaurus that has placed the term, what its ranker did not weigh counts this much.
_UNRANKED_WEIGHT = 0.1
# A thesaurus whose nearest term has a lower cosine is about something else.
_ON_TOPIC = 0.45


def broader(term: Term) -> Answers:
    """Where a thesaurus has similar terms, the place that it would give this one comes first."""
    general = term.in_context(_hypernyms(term))
    general.merge(_head_words(term))
    answers = Answers()
    for index in term.indexes:
        if index.source.kind == "thesaurus":
            for related, answer in place(term, index).items():
                answers.offer(related, answer.score, "; ".join(answer.evidence))
    # The less a thesaurus has to do with the term, the more the other sources count.
    weight = 1.0
    if answers:
        weight = max(
            _UNRANKED_WEIGHT, logistic(25 * (_ON_TOPIC - term.nearest_cosine("thesaurus")))
        )
    for related, answer in general.items():
        answers.offer(related, answer.score * weight, "; ".join(answer.evidence))
    answers.merge(_patterns(term, "broader"))
    _add_listed(term, answers)
    return answers


def narrower(term: Term) -> Answers:
    answers = term.in_context(_hyponyms(term))
    answers.merge(_patterns(term, "narrower"))
    for phrase, cosine in term.nearest.items():
        if phrase.endswith(f" {term.name}"):
            strength = _head_strength(term.name, cosine)
            answers.add(phrase, strength, "it has the term as its head words")
    _add_listed(term, answers)
    return answers


def _hypernyms(term: Term) -> Answers:
    """The term's own or, if WordNet lacks it, its head's."""
    answers = Answers()
    senses = term.senses if term.senses.weights else term.head
    if senses is None:
        return answers
    extra_steps = int(senses is not term.senses) * 3
    for sense, above in senses.hypernyms():
        strength = 0.9 * senses.weights[sense.id] * 0.75 ** (above.steps + extra_steps - 1)
        if above.depth <= _VAGUE_DEPTH:
            strength *= 0.7
        evidence = (
            f"WordNet has it {counted(above.steps, 'step')} above “{senses.phrase}”, "
            f"meaning “{shortened(sense.definition)}”"
        )
        for position, lemma in enumerate(above.lemmas):
            answers.offer(lemma, strength * 0.85**position, evidence)
    return answers


def _hyponyms(term: Term) -> Answers:
    answers, senses = Answers(), term.senses
    links = term.lookups.hyponyms(list(senses.weights))
    links = sorted(links, key=lambda link: -senses.weights[link.synset_id])[:_MOST_HYPONYMS]
    profiles = term.lookups.profiles(lemma for link in links for lemma in link.targets[:2])
    for link in links:
        meaning = shortened(senses.own[link.synset_id].definition)
        for position, lemma in enumerate(link.targets[:2]):
            theirs = sense_weights(profiles[lemma]).get(link.target_id, 1)
            strength = 0.9 * senses.weights[link.synset_id] * theirs**0.6 * 0.85**position
            answers.offer(lemma, strength, f"WordNet has it 1 step below “{meaning}”")
    return answers


def _head_words(term: Term) -> Answers:
    answers, profiles = Answers(), term.lookups.profiles(term.endings)
    cosines = term.cosines(term.endings)
    for ending, profile in profiles.items():
        if profile.tag in ("noun", "name") or profile.senses[0] or ending in cosines:
            strength = _head_strength(ending, cosines.get(ending, 0.7))
            # WordNet knows that a hot dog is no dog.
            above = {ancestor.id for ancestor in term.senses.ancestors}
            if above and profile.synset_ids and above.isdisjoint(profile.synset_ids):
                strength *= 0.3
            answers.add(ending, strength, "the term's head words")
    return answers


def _head_strength(head: str, cosine: float) -> float:
    """A head alone is broader, but a search for it finds the longer term without any rule."""
    return (0.49 if len(words_of(head)) > 1 else 0.45) * logistic(8 * (cosine - 0.4))


def _patterns(term: Term, relation: str) -> Answers:
    answers, rows = Answers(), term.lookups.patterns(term.name, relation)
    cosines = term.cosines(other for other, *_ in rows)
    for other, sentences, example in rows:
        strength = (1 - 0.6**sentences) * logistic(8 * (cosines.get(other, 0.25) - 0.25))
        evidence = f"{counted(sentences, 'sentence')} such as “{shortened(example, 160)}”"
        answers.add(other, 0.9 * strength, evidence)
    return answers


def _add_listed(term: Term, answers: Answers) -> None:
    """A short list of allowed answers is ranked by the encoder where nothing else speaks."""
    for index in term.indexes:
        if index.source.kind == "list":
            entries, vectors = term.nearest_in(index, 15)
            for entry, cosine in zip(entries, (vectors @ term.vector).tolist(), strict=True):
                if cosine > 0.2:
                    evidence = f"close in meaning by the encoder ({cosine:.2f})"
                    answers.add(entry.phrase, 0.1 * cosine**2, evidence)
