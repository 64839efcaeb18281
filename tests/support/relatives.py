"""A small WordNet, corpus and encoder, for finding relatives without any download."""

import zlib

import numpy as np

from tests.support.corpora import write
from tests.support.wordnets import write_listed_wordnet

SYNSETS = {
    "animal.n": ("animal beast", "", "a living thing that moves"),
    "dog.n": ("dog hound", "@ animal.n %p tail.n", "an animal that barks"),
    "poodle.n": ("poodle", "@ dog.n", "a dog with curly hair"),
    "mouse.n": ("mouse", "@ animal.n", "a small rodent"),
    "tail.n": ("tail", "#p dog.n", "the back end"),
    "seat.n": ("seat", "", "furniture to sit on"),
    "sofa.n": ("sofa couch", "@ seat.n", "a long seat"),
    "food.n": ("food", "", "what is eaten"),
    "hot_dog.n": ("hot_dog", "@ food.n", "a sausage in a roll"),
    "hot.a": ("hot", "! cold.a", "of high temperature"),
    "cold.a": ("cold", "! hot.a", "of low temperature"),
}
# Each token is form/tag/head/relation.
SENTENCES = [
    "Bone/NN/3/compound mineral/NN/3/compound density/NN/7/nsubj (/-LRB-/5/punct BMD/NN/3/appos "
    ")/-RRB-/5/punct fell/VBD/0/root",
    "BMD/NN/2/nsubj rose/VBD/0/root",
    "Bone/NN/3/compound mineral/NN/3/compound density/NN/4/nsubj rose/VBD/0/root",
    "Pets/NNS/5/nsubj such/JJ/4/case as/IN/2/fixed ferrets/NNS/1/nmod sleep/VBP/0/root",
    "A/DT/2/det ferret/NN/5/nsubj is/VBZ/5/cop a/DT/5/det pet/NN/0/root",
    "Dogs/NNS/2/nsubj chase/VBP/0/root hounds/NNS/2/obj",
    "Tumour/NN/2/nsubj means/VBZ/0/root tumor/NN/2/obj",
]


class LetterEncoder:
    """Phrases are close if they share runs of three letters."""

    key = "letters"

    def __init__(self):
        self.encoded = []

    def encode(self, texts):
        self.encoded += texts
        vectors = np.zeros((len(texts), 256), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for start in range(len(text)):
                vector[zlib.crc32(f" {text} "[start : start + 3].encode()) % 256] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def load_wordnet(store, folder):
    store.load_wordnet(write_listed_wordnet(folder / "wordnet", SYNSETS, {"n": "mice mouse\n"}))


def load_corpus(store, folder):
    lines = []
    for sentence in SENTENCES * 3:
        for number, token in enumerate(sentence.split(), 1):
            form, tag, head, relation = token.split("/")
            lines.append(f"{number}\t{form}\t_\t_\t{tag}\t_\t{head}\t{relation}\t_\t_\n")
        lines.append("\n")
    store.load_corpus(write(folder, "notes.conllu", "".join(lines)), name="notes")


def load_thesaurus(store, folder, rows, name="ours", **options):
    text = "".join(f"{','.join(row)}\n" for row in [("x", "y", "relation"), *rows])
    store.load_thesaurus(write(folder, f"{name}.csv", text), name=name, **options)


def found(store, term, relation, **options):
    return store.related(term, relation, **options)["related"].tolist()
