"""Placing a new term in a thesaurus: candidates for its broader terms, ranked by boosted trees.

The candidates are the term's nearest terms in the thesaurus and their broader terms, its own
endings, and what WordNet puts above it or its head. No feature names a word, so the same trees
serve any thesaurus. `python -m benchmarks.placement_ranker` fits them.
"""

from collections import defaultdict
from functools import cache
from importlib.resources import files
from math import log1p
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from featurestore.discovery.senses import Senses
from featurestore.discovery.term import Answer, Answers, Term, logistic, words_of
from featurestore.discovery.vector_index import Entry, VectorIndex

if TYPE_CHECKING:
    from lightgbm import Booster

RANKER_FILE = files("featurestore.discovery") / "placement_ranker.txt"
FEATURES = (
    # Of the term and its neighbours, the placed terms that are nearest to it.
    "words", "noun_senses", "head_senses", "best_cosine", "fifth_cosine", "parents_each",
    "wordnet_agreement",
    # The neighbours' votes for the candidate.
    "sharp_vote", "soft_vote", "ridge_vote", "head_vote", "wordnet_vote", "best_voter",
    "vote_share", "lift", "company",
    # The candidate in the thesaurus.
    "narrower", "share_narrower", "is_placed", "cosine", "cosine_gap", "above_anchor",
    "above_candidate",
    # Its spelling.
    "candidate_words", "ending", "shared_words", "same_head", "shared_letters", "in_definition",
    # WordNet's path to it from the term, and from the term's head.
    "steps", "weight", "support", "lemma", "depth", "reliability", "synset_narrower",
    "head_steps", "head_weight", "head_support", "head_lemma", "head_depth",
)  # fmt: skip
_COLUMN = {name: column for column, name in enumerate(FEATURES)}
_SEARCHED, _VOTERS, _NEAR_TERMS, _MOST_VOTED = 240, 60, 12, 60
_RIDGE = 0.6
_CAUTION = 0.5  # In log odds. The trees are too sure of a term that they were not fitted to.
_MOST_STEPS = 7


class Placement:
    """A term's candidates in one thesaurus, each with its features and its evidence."""

    def __init__(self, term: Term, index: VectorIndex) -> None:
        self.term, self.index = term, index
        self.features: dict[str, dict[str, float]] = defaultdict(dict)
        self.evidence: dict[str, list[str]] = defaultdict(list)
        self._shared: dict[str, float] = {}
        self._synsets: dict[str, int] = {}
        entries, vectors = term.nearest_in(index, _SEARCHED)
        own = (term.phrase, term.name)
        rows = [n for n, entry in enumerate(entries) if entry.broader and entry.phrase not in own]
        self._voters = [entries[row] for row in rows[:_VOTERS]]
        if not self._voters:
            return
        self._vectors = vectors[rows[:_VOTERS]]
        self._cosines = self._vectors @ term.vector
        self._add_wordnet(term.senses, "")
        if term.head:
            self._add_wordnet(term.head, "head_")
        for ending in term.endings:
            self.features[ending]["ending"] = len(ending) / len(term.name)
            self.evidence[ending].append("the term's head words")
        for entry in entries[:_NEAR_TERMS]:
            self.features.setdefault(entry.phrase, {})
        self._add_votes()
        self._add_thesaurus()
        self._add_spelling()
        for phrase in own:
            self.features.pop(phrase, None)

    def matrix(self) -> NDArray[np.float32]:
        """A row for each candidate. What does not apply to one is NaN."""
        matrix = np.full((len(self.features), len(FEATURES)), np.nan, np.float32)
        for name, value in self._shared.items():
            matrix[:, _COLUMN[name]] = value
        for row, values in zip(matrix, self.features.values(), strict=True):
            row[[_COLUMN[name] for name in values]] = list(values.values())
        return matrix

    def _add_wordnet(self, senses: Senses, prefix: str) -> None:
        own = [sense for sense in senses.ancestors if not sense.steps]
        self._shared[f"{prefix or 'noun_'}senses"] = sum(sense.pos == "n" for sense in own)
        weights = {sense.sense: senses.weights[sense.id] for sense in own}
        for above in senses.ancestors:
            if above.steps > _MOST_STEPS or (above.pos != "n" and own[0].pos == "n"):
                continue
            for position, lemma in enumerate(above.lemmas):
                values = self.features[lemma]
                support = values.get(f"{prefix}support", 0) + weights[above.sense] ** 2
                values[f"{prefix}support"] = support
                if f"{prefix}steps" in values:
                    continue
                values[f"{prefix}steps"], values[f"{prefix}depth"] = above.steps, above.depth
                values[f"{prefix}weight"] = weights[above.sense]
                values[f"{prefix}lemma"] = position
                if self._synsets.setdefault(lemma, above.id) == above.id and lemma != senses.phrase:
                    way = "above" if above.steps else "beside"
                    self.evidence[lemma].append(f"WordNet has it {way} “{senses.phrase}”")

    def _add_votes(self) -> None:
        """Each neighbour votes for its own broader terms, with weights of several kinds."""
        parents = list(dict.fromkeys(parent for voter in self._voters for parent in voter.broader))
        columns = {parent: column for column, parent in enumerate(parents)}
        votes = np.zeros((len(self._voters), len(parents)), np.float32)
        for row, voter in zip(votes, self._voters, strict=True):
            row[[columns[parent] for parent in voter.broader]] = 1
        cosines, head = self._cosines, (self.term.endings or [self.term.name])[-1]
        sharp, soft = (np.exp((cosines - cosines[0]) / width) for width in (0.04, 0.12))
        # Kernel ridge regression discounts neighbours that only repeat each other.
        kernel = np.maximum(self._vectors @ self._vectors.T, 0) ** 2 + _RIDGE * np.eye(len(votes))
        above = self.term.lookups.ancestor_ids([voter.phrase for voter in self._voters])
        ancestors = [set(above[voter.phrase]) for voter in self._voters]
        weights = {
            "sharp_vote": _shares(sharp),
            "soft_vote": _shares(soft),
            "ridge_vote": np.linalg.solve(kernel, np.maximum(cosines, 0) ** 2),
            "head_vote": _shares(soft * [head in voter.phrase.split() for voter in self._voters]),
            "wordnet_vote": _shares(soft**0.5 * self._overlaps(ancestors) ** 3),
        }
        totals = {name: weight @ votes for name, weight in weights.items()}
        totals["best_voter"] = cosines[votes.argmax(axis=0)]
        totals["vote_share"] = totals["soft_vote"] / totals["soft_vote"].max()
        # How often it goes with the other candidates that have many votes.
        together = votes.T @ (soft * (votes @ totals["sharp_vote"]) / votes.sum(axis=1))
        totals["company"] = together / (soft @ votes)
        ranked = np.argsort(-(totals["soft_vote"] + totals["sharp_vote"]), kind="stable")
        kept = {parents[column] for column in ranked[:_MOST_VOTED]} | self.features.keys()
        listed = {name: total.tolist() for name, total in totals.items()}
        for parent, column in columns.items():
            if parent in kept:
                self.features[parent] |= {name: own[column] for name, own in listed.items()}
                rows = np.flatnonzero(votes[:, column])[:2]
                examples = " and ".join(f"“{self._voters[row].phrase}”" for row in rows)
                source = self.index.source.name
                self.evidence[parent].insert(0, f"{source} has it above the similar {examples}")
        self._shared |= {
            "best_cosine": cosines[0],
            "fifth_cosine": cosines[:5][-1],
            "parents_each": float(votes.sum(axis=1).mean()),
        }
        self._add_reliability(ancestors)

    def _overlaps(self, ancestors: list[set[int]]) -> NDArray[np.float64]:
        """How much of its place in WordNet each neighbour shares with the term."""
        senses = self.term.senses if self.term.senses.weights else self.term.head
        own = {above.id for above in senses.ancestors if above.sense < 3} if senses else set()
        return np.array([len(own & other) / (len(own | other) or 1) for other in ancestors])

    def _add_reliability(self, ancestors: list[set[int]]) -> None:
        """Where WordNet puts a candidate above a neighbour too, does the thesaurus agree?"""
        below = defaultdict(list)
        wanted = set(self._synsets.values())
        for voter, ids in zip(self._voters, ancestors, strict=True):
            for synset_id in ids & wanted:
                below[synset_id].append(voter)
        agreed = 0
        for lemma, synset_id in self._synsets.items():
            if voters := below.get(synset_id):
                agreeing = sum(lemma in voter.broader for voter in voters)
                self.features[lemma]["reliability"] = (agreeing + 0.2) / (len(voters) + 1)
                agreed += agreeing
        self._shared["wordnet_agreement"] = agreed / len(self._voters)

    def _add_thesaurus(self) -> None:
        term, lookups = self.term, self.term.lookups
        words = words_of(term.name)
        defining = self._defining_words()
        found = self.index.find(lookups, {*self.features, *defining, *words})
        for word in words:
            if word in found:
                self.features.setdefault(word, {})
        for phrase, position in defining.items():
            if phrase in self.features or (phrase in found and found[phrase][0].narrower):
                self.features[phrase]["in_definition"] = position
                self.evidence[phrase].append("WordNet's definition of the term mentions it")
        for phrase, (entry, vector) in found.items():
            if phrase in self.features:
                self._pass_upward(entry, float(vector @ term.vector))
        found |= self.index.find(lookups, self.features.keys() - found.keys())
        in_synset: dict[int, int] = defaultdict(int)
        for phrase, synset_id in self._synsets.items():
            in_synset[synset_id] += found[phrase][0].narrower if phrase in found else 0
        size = sum(self.index.sizes)
        for phrase, values in self.features.items():
            if phrase in self._synsets:
                values["synset_narrower"] = in_synset[self._synsets[phrase]] / size
            if phrase in found:
                entry, vector = found[phrase]
                values["cosine"] = cosine = float(vector @ term.vector)
                values["cosine_gap"] = cosine - self._cosines[0]
                values["narrower"], values["is_placed"] = log1p(entry.narrower), bool(entry.broader)
                values["share_narrower"] = entry.narrower / size
                values["lift"] = values.get("soft_vote", 0) / (entry.narrower + 1)
                if not self.evidence[phrase]:
                    self.evidence[phrase].append(f"a similar term in {self.index.source.name}")

    def _pass_upward(self, entry: Entry, cosine: float) -> None:
        """What is above one of the term's endings or hypernyms is above the term."""
        values = self.features[entry.phrase]
        anchor = max(
            1 + values["ending"] if "ending" in values else 0,
            values.get("weight", 0) * 0.8 ** values.get("steps", 0),
            values.get("head_weight", 0) * 0.7 ** (values.get("head_steps", 0) + 1),
        )
        for parent in entry.broader:
            if anchor > 0.3 and not self.evidence[parent]:
                source = self.index.source.name
                self.evidence[parent].append(f"{source} has it above “{entry.phrase}”")
            if anchor > 0.3 or parent in self.features:
                above = self.features[parent]
                above["above_anchor"] = max(above.get("above_anchor", 0), anchor)
                above["above_candidate"] = max(above.get("above_candidate", 0), cosine)

    def _defining_words(self) -> dict[str, int]:
        """The words and two-word phrases of the first two definitions, with their positions."""
        found: dict[str, int] = {}
        for number, sense in enumerate(list(self.term.senses.own.values())[:2]):
            words = [word.strip("(),;:.") for word in sense.definition.lower().split()[:16]]
            for position, word in enumerate(words):
                for phrase in (word, " ".join(words[position : position + 2])):
                    found.setdefault(phrase, position + 20 * number)
        return found

    def _add_spelling(self) -> None:
        name, words = self.term.name, words_of(self.term.name)
        head, triples = (self.term.endings or words)[-1], _triples(name)
        self._shared["words"] = len(words)
        for phrase, values in self.features.items():
            own, letters = phrase.split(), _triples(phrase)
            values["candidate_words"] = len(own)
            values["shared_words"] = sum(word in words for word in own) / len(own)
            values["same_head"] = own[-1] == head or name.endswith(phrase)
            values["shared_letters"] = len(letters & triples) / len(letters)


def place(term: Term, index: VectorIndex) -> Answers:
    """An estimate of the chance that the thesaurus would put each candidate above the term."""
    placement = Placement(term, index)
    if not placement.features:
        return Answers()
    scores = np.asarray(_ranker().predict(placement.matrix(), num_threads=1)).tolist()
    return Answers(
        (phrase, Answer(logistic(score - _CAUTION), placement.evidence[phrase]))
        for phrase, score in zip(placement.features, scores, strict=True)
    )


@cache
def _ranker() -> Booster:
    from lightgbm import Booster

    return Booster(model_str=RANKER_FILE.read_text("utf-8"))


def _shares(weights: NDArray[np.floating]) -> NDArray[np.floating]:
    total = weights.sum()
    return weights / total if total else np.full(len(weights), np.nan)


def _triples(phrase: str) -> set[str]:
    return {f" {phrase} "[start : start + 3] for start in range(len(phrase))}
