"""Wordnets in the Global WordNet Association's XML format, WN-LMF."""

from pathlib import Path

from featurestore.readers.files import Reading
from featurestore.readers.thesauri.concepts import Thesaurus, is_english
from featurestore.readers.thesauri.markup import parse_xml

_RELATIONS = {
    **dict.fromkeys(("hypernym", "instance_hypernym"), "broader"),
    **dict.fromkeys(("hyponym", "instance_hyponym"), "narrower"),
    **dict.fromkeys(("antonym", "anto_simple", "anto_gradable", "anto_converse"), "opposite"),
    **dict.fromkeys(("also", "attribute", "causes", "entails", "similar"), "related"),
    "eq_synonym": "synonym",
}
_REQUIRED = {
    "Lemma": ("writtenForm",),
    "Sense": ("id", "synset"),
    "Synset": ("id",),
    "SenseRelation": ("relType", "target"),
    "SynsetRelation": ("relType", "target"),
}


class LmfReader:
    """Reads a load's WN-LMF files. A wordnet may be split, so senses are linked at the end."""

    def __init__(self, reading: Reading, thesaurus: Thesaurus) -> None:
        self._reading, self._thesaurus = reading, thesaurus
        self._synset_of: dict[str, str] = {}
        self._antonyms: list[tuple[str, str]] = []
        self._english = True
        self._lemma = self._entry = self._synset = ""
        # Each synset's lemmas by their entries' ids, until the synset gives their order.
        self._members: dict[str, dict[str, str]] = {}

    def read(self, path: Path) -> str:
        def on_element(name: str, attributes: dict[str, str], line: int) -> None:
            if missing := [key for key in _REQUIRED.get(name, ()) if key not in attributes]:
                self._reading.reject(path, line, f"expected {missing[0]} in this {name}")
            else:
                self._add(name, attributes)

        parse_xml(path, on_element)
        return "WN-LMF"

    def _add(self, name: str, attributes: dict[str, str]) -> None:
        if name in ("Lexicon", "LexiconExtension"):
            self._english = is_english(attributes.get("language"))
        elif name in ("LexicalEntry", "ExternalLexicalEntry"):
            self._entry, self._lemma = attributes.get("id", ""), ""
        elif name == "Lemma" and not self._english:
            self._thesaurus.left_out["labels in other languages"] += 1
        elif name == "Lemma":
            self._lemma = attributes["writtenForm"]
        elif name == "Sense":
            self._synset = self._synset_of[attributes["id"]] = attributes["synset"]
            self._members.setdefault(self._synset, {})[self._entry or self._lemma] = self._lemma
        elif name in ("ExternalSynset", "ExternalSense"):
            own = attributes.get("id", "")
            self._synset = self._synset_of.get(own, own)
        elif name == "Synset":
            self._synset = attributes["id"]
            lemmas = self._members.get(self._synset, {})
            ordered = (lemmas.get(entry, "") for entry in attributes.get("members", "").split())
            self._thesaurus.define(self._synset, *ordered)
        elif name == "SenseRelation" and _RELATIONS.get(attributes["relType"]) == "opposite":
            self._antonyms.append((self._synset, attributes["target"]))
        elif name == "SynsetRelation":
            kind = attributes["relType"]
            relation = "related" if kind.startswith(("mero", "holo")) else _RELATIONS.get(kind)
            if relation:
                self._thesaurus.link(self._synset, relation, attributes["target"])

    def finish(self) -> None:
        for synset, lemmas in self._members.items():
            self._thesaurus.define(synset, *lemmas.values())
        for synset, sense in self._antonyms:
            self._thesaurus.link(synset, "opposite", self._synset_of.get(sense, sense))
