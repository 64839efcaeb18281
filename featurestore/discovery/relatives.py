"""A term's relatives, ranked: people's decisions, then what thesauri state, then the proposals."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from featurestore.discovery.associations import associates, opposites
from featurestore.discovery.hierarchy import broader, narrower
from featurestore.discovery.lookups import Lookups, Statement
from featurestore.discovery.request import RELATIONS, Request, spellings
from featurestore.discovery.synonyms import synonyms
from featurestore.discovery.term import Answer, Answers, Indexes, Term
from featurestore.text import MAX_PHRASE_LENGTH

_PROPOSERS: dict[str, Callable[[Term], Answers]] = {
    "synonym": synonyms,
    "broader": broader,
    "narrower": narrower,
    "opposite": opposites,
    "related": associates,
}
# Only what is decided or stated scores 1.
_HIGHEST_PROPOSAL = 0.99
_LEAST_SCORE = 0.001
_MOST_ENCODED = 1000  # Entries of `among` that are encoded, to be candidates themselves.


class Relative(NamedTuple):
    term: str
    related: str
    relation: str
    rank: int
    score: float
    evidence: str


@dataclass(frozen=True)
class Judge:
    """A model's name, and its probabilities that some phrases have a relation to a term."""

    name: str
    probabilities: Callable[[str, Sequence[str], str], Sequence[float]]


def find_relatives(
    lookups: Lookups,
    indexes: Indexes,
    terms: Iterable[tuple[str, str]],
    request: Request,
    judge: Judge | None = None,
) -> Iterator[Relative]:
    """The relatives of each term, which comes as it was typed and in normal form."""
    opened = indexes.of(lookups)
    if request.among is not None and len(request.among) <= _MOST_ENCODED:
        opened = opened + indexes.of_list(request.among)
    for typed, phrase in terms:
        lookups.known_profiles = indexes.profiles(lookups.sources)
        ranking = _Ranking(Term(lookups, opened, phrase), request, judge)
        for relation in request.relations:
            best = islice(ranking.ranked(relation), request.top)
            for rank, (related, answer) in enumerate(best, 1):
                evidence = "; ".join(answer.evidence)
                yield Relative(typed, related, relation, rank, round(answer.score, 4), evidence)


class _Ranking:
    def __init__(self, term: Term, request: Request, judge: Judge | None) -> None:
        self.term, self.lookups, self.request, self.judge = term, term.lookups, request, judge
        self._proposals: dict[str, Answers] = {}
        self.statements = self.lookups.statements(term.phrase)
        decisions = self.lookups.decisions(self._own_spellings()) if request.decisions else []
        profiles = self.lookups.profiles(other for other, *_ in decisions)
        # By key, so that a decision holds for a plural too. The latest wins.
        self.decisions = {profiles[row[0]].key: row for row in decisions}

    def ranked(self, relation: str) -> Iterator[tuple[str, Answer]]:
        """Each answer once, in the spelling that ranks highest."""
        seen: set[str] = set()
        for answers in (self._decided, self._stated, self._proposed):
            for related, answer in answers(relation):
                profile = self.lookups.profile(related)
                names = {profile.key, profile.name or profile.key}
                listed = self.request.as_listed(related)
                # A listed "news" is no spelling of "new".
                is_listed = listed and self.lookups.profile(listed).key == profile.key
                if listed and is_listed and seen.isdisjoint(names):
                    seen |= names
                    yield listed, answer

    def _own_spellings(self) -> list[str]:
        found = {*spellings(self.term.phrase), *spellings(self.term.name)}
        return [own for own in self.lookups.profiles(sorted(found)) if self._is_term(own)]

    def _is_term(self, phrase: str) -> bool:
        """Whether a phrase is the term itself, inflected or hyphenated in another way."""
        ours, theirs = self.term.profile, self.lookups.profile(phrase)
        return (
            ours.key == theirs.key
            or self.term.name in (phrase, theirs.name)
            or not set(ours.form_ids).isdisjoint(theirs.form_ids)
        )

    def _decided(self, relation: str) -> Iterator[tuple[str, Answer]]:
        for other, decided, reviewer in reversed(self.decisions.values()):
            if decided == relation:
                yield other, Answer(1.0, [f"decided by {reviewer}"])

    def _stated(self, relation: str) -> Iterator[tuple[str, Answer]]:
        listed, relations = self.statements, defaultdict(set)
        if relation == "narrower":
            listed = listed + self._further_below()
        for statement in listed:
            relations[statement.related].add(statement.relation)
        # Where statements conflict, features.stated chooses.
        disputed = [related for related, own in relations.items() if len(own) > 1]
        chosen = self.lookups.stated(self.term.phrase, disputed) if disputed else {}
        statements = [chosen.get(own.related, own) for own in listed]
        wanted = {
            own.related: own
            for own in sorted(statements, key=_nearest_first, reverse=True)
            if own.relation == relation and self.request.as_listed(own.related)
        }
        ordered = sorted(wanted.values(), key=_nearest_first)
        for batch in self._batches([own.related for own in ordered]):
            for related in batch:
                yield related, _as_answer(wanted[related])

    def _further_below(self) -> list[Statement]:
        """A hierarchy widens downward, so it is followed only as far as the answers need."""
        direct = [own for own in self.statements if own.relation == "narrower"]
        below: list[Statement] = []
        steps = 1
        while max((own.steps for own in direct + below), default=0) == steps:
            allowed = [own for own in direct + below if self.request.as_listed(own.related)]
            if len(allowed) >= 2 * self.request.top:
                break
            steps *= 2
            below = self.lookups.narrower(self.term.phrase, steps)
        return below

    def _proposed(self, relation: str) -> Iterator[tuple[str, Answer]]:
        answers = self._proposals_for(relation)
        ordered = [
            related
            for related in sorted(answers, key=lambda own: (-answers[own].score, own))
            if answers[related].score >= max(self.request.least_score, _LEAST_SCORE)
            and 0 < len(related) <= MAX_PHRASE_LENGTH
            and self.request.as_listed(related)
        ]
        for batch in self._batches(ordered):
            # The listed statements leave out the far ends of long chains of narrower terms.
            stated = self.lookups.stated(self.term.phrase, batch) if self.statements else {}
            for related, statement in stated.items():
                if statement.relation == relation:
                    yield related, _as_answer(statement)
            proposed = {related: answers[related] for related in batch if related not in stated}
            yield from self._judged(proposed, relation)

    def _proposals_for(self, relation: str) -> Answers:
        if relation not in self._proposals:
            answers = self._proposals[relation] = _PROPOSERS[relation](self.term)
            # What has one of the four more exact relations is not merely related.
            for other in RELATIONS[:-1] if relation == "related" else ():
                for related, rival in self._proposals_for(other).items():
                    if related in answers and rival.score > 0.3:
                        answers[related].score *= 1 - rival.score
        return self._proposals[relation]

    def _batches(self, phrases: list[str]) -> Iterator[list[str]]:
        """The phrases that are neither the term itself nor decided, a few look-ups at a time."""
        size = self.request.top * (4 if self.judge else 2)
        for start in range(0, len(phrases), size):
            profiles = self.lookups.profiles(phrases[start : start + size])
            yield [
                phrase
                for phrase, profile in profiles.items()
                if profile.key not in self.decisions and not self._is_term(phrase)
            ]

    def _judged(self, answers: dict[str, Answer], relation: str) -> list[tuple[str, Answer]]:
        if self.judge and answers:
            found = self.judge.probabilities(self.term.phrase, list(answers), relation)
            for (related, answer), own in zip(answers.items(), found, strict=True):
                opinion = f"the model {self.judge.name} gives {own:.2f}"
                answers[related] = Answer((answer.score + own) / 2, [*answer.evidence, opinion])
        return [
            (related, Answer(min(answer.score, _HIGHEST_PROPOSAL), answer.evidence))
            for related, answer in sorted(answers.items(), key=lambda item: -item[1].score)
        ]


def _nearest_first(statement: Statement) -> tuple[int, bool, str]:
    return statement.steps, not statement.preferred, statement.related


def _as_answer(statement: Statement) -> Answer:
    chain = f", through a chain of {statement.steps} steps" if statement.steps > 1 else ""
    return Answer(1.0, [f"stated by the thesaurus {statement.source}{chain}"])
