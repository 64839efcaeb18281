"""A thesaurus in memory, whatever its format: concepts, their terms, and links between them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from featurestore.relations import CONVERSE, THESAURUS_NAMES
from featurestore.text import MAX_PHRASE_LENGTH, normalize

# A table of pairs may also state that two terms have nothing to do with each other.
RELATION_OF_LABEL = THESAURUS_NAMES | {"independent": "unrelated"}
_CONVERSE = {name: RELATION_OF_LABEL[CONVERSE[label]] for label, name in RELATION_OF_LABEL.items()}


def is_english(language: str | None) -> bool:
    """Whether a language tag is English. Text without a tag is taken to be."""
    return not language or language.lower().replace("_", "-").split("-")[0] in ("en", "eng")


class Thesaurus:
    """What one load's files state. A concept is known by any value, such as its URI."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        # Each concept's terms, the preferred one first. A concept that is only referred to has
        # no entry, and one with no English term has an empty entry.
        self._terms: dict[int, dict[str, None]] = {}
        self._links: set[tuple[int, str, int]] = set()
        self._obsolete: set[int] = set()
        self._bare_terms: set[int] = set()
        # How many things of each kind were left out.
        self.left_out: Counter[str] = Counter()

    def _number(self, concept: Hashable) -> int:
        return self._numbers.setdefault(concept, len(self._numbers))

    def define(self, concept: Hashable, *terms: str) -> None:
        """Add terms to a concept. Its first term is the preferred one."""
        own = self._terms.setdefault(self._number(concept), {})
        for term in map(normalize, terms):
            if len(term) > MAX_PHRASE_LENGTH:
                self.left_out[f"terms of over {MAX_PHRASE_LENGTH} characters"] += 1
            elif term:
                own[term] = None

    def bare_term(self, term: str) -> Hashable:
        """The concept of a term, in a format that has no concepts of its own."""
        concept = ("term", normalize(term))
        if concept not in self._numbers:
            self.define(concept, term)
            self._bare_terms.add(self._number(concept))
        return concept

    def link(self, concept: Hashable, relation: str, target: Hashable) -> None:
        """State what `target` is to `concept`. Either may be defined later."""
        start, end = self._number(concept), self._number(target)
        if start < end:
            self._links.add((start, relation, end))
        elif end < start:
            self._links.add((end, _CONVERSE[relation], start))

    def mark_obsolete(self, concept: Hashable) -> None:
        self._obsolete.add(self._number(concept))

    def finish(self) -> None:
        """Drop obsolete concepts and links that lead nowhere, and merge sets of synonyms."""
        known = self._terms.keys()
        self.left_out["obsolete concepts"] += len(self._obsolete & known)
        self.left_out["links to concepts that the files do not define"] += sum(
            start not in known or end not in known for start, _, end in self._links
        )
        for concept in self._obsolete:
            self._terms.pop(concept, None)
        merged = self._synonym_sets()
        for concept, first in merged.items():
            self._terms[first] |= self._terms.pop(concept)
        links, self._links = self._links, set()
        for start, relation, end in links:
            a, b = merged.get(start, start), merged.get(end, end)
            if a != b and a in known and b in known:
                self._links |= {(a, relation, b), (b, _CONVERSE[relation], a)}
        self._stop_chains_at_homonyms()

    def _stop_chains_at_homonyms(self) -> None:
        """Move the narrower terms of a bare term that may have several senses to a second concept.

        If crane is below both bird and machine, nothing says which a whooping crane is. Each
        stated link stays, but no chain passes through crane.
        """
        parents: defaultdict[int, set[int]] = defaultdict(set)
        for start, relation, end in self._links:
            if relation == "broader" and start in self._bare_terms:
                parents[start].add(end)

        def has_one_sense(concept: int) -> bool:
            # Dog may be below mammal and animal, if mammal is below animal.
            above = parents.get(concept, set())
            return len(above) < 2 or any(
                len(further := parents.get(parent, set())) >= len(above) - 1
                and above - further == {parent}
                for parent in above
            )

        unclear = {concept for concept in parents if not has_one_sense(concept)}
        for start, relation, end in sorted(link for link in self._links if link[0] in unclear):
            if relation == "narrower":
                second = self._number(("second concept", start))
                self._terms[second] = self._terms[start]
                self._links -= {(start, "narrower", end), (end, "broader", start)}
                self._links |= {(second, "narrower", end), (end, "broader", second)}

    def _synonym_sets(self) -> dict[int, int]:
        """For each bare term to be merged into an earlier one, that one.

        Terms make one concept if all are stated to be each other's synonyms, and have no others.
        Synonymy is not followed further: bank = shore and bank = lender are two senses.
        """
        synonyms: defaultdict[int, set[int]] = defaultdict(set)
        for start, relation, end in self._links:
            if relation == "synonym" and start in self._bare_terms:
                synonyms[start] |= {start, end}
                synonyms[end] |= {start, end}
        alike = Counter(map(frozenset, synonyms.values()))
        sets = [sorted(members) for members, count in alike.items() if count == len(members)]
        return {concept: first for first, *others in sets for concept in others}

    def terms(self) -> Iterator[tuple[int, str, bool]]:
        """Each concept's number, a term of it, and whether that is the preferred one."""
        for concept, terms in self._terms.items():
            for place, term in enumerate(terms):
                yield concept, term, place == 0

    def links(self) -> list[tuple[int, str, int]]:
        """After `finish`, each link in both directions."""
        return sorted(self._links)
