"""The same simple sentences as different parsers would write them.

A sentence is given as form/TAG or form/TAG/lemma, with Penn tags. Its tree is flat but for the
noun phrases, whose relations are each scheme's own.
"""

RELATIONS = {
    "ud": {"modifier": "compound", "noun": "obl", "IN": "case"},
    "spacy": {"modifier": "compound", "noun": "pobj", "IN": "prep"},
    "stanford": {"modifier": "nn", "noun": "dobj", "IN": "prep"},
}
COMMON = {"JJ": "amod", "DT": "det", "CC": "cc", "VB": "ccomp", "RB": "advmod"}
UNIVERSAL = {"NN": "NOUN", "JJ": "ADJ", "DT": "DET", "CC": "CCONJ", "VB": "VERB", "IN": "ADP"}


def conllu(sentences, scheme="ud", tags="penn", lemmas=True):
    """`tags` is penn, universal or None. Only Universal Dependencies keeps hyphens in a word."""
    return "".join(_block(sentence, scheme, tags, lemmas) for sentence in sentences)


def _tokens(sentence, scheme):
    for token in sentence.split():
        form, tag, lemma = [*token.split("/"), None][:3] if "/" in token else (token, ",", None)
        lemma = lemma or form.lower()
        if scheme != "ud" and "-" in form[1:]:
            first, form = form.split("-")
            lemma = lemma.split("-")[1]
            yield from [(first, "JJ", first.lower()), ("-", "HYPH", "-")]
        yield form, tag, lemma


def _block(sentence, scheme, tags, lemmas):
    tokens = list(_tokens(sentence, scheme))
    kinds = [tag[:2] for _, tag, _ in tokens] + [""]
    root = kinds.index("VB") + 1 if "VB" in kinds else len(tokens)
    lines = []
    for number, (form, tag, lemma) in enumerate(tokens, 1):
        kind, names = tag[:2], COMMON | RELATIONS[scheme]
        head, relation = root, names.get(kind, "punct")
        if kind in ("NN", "JJ", "HY") and kinds[number] in ("NN", "JJ", "HY"):
            head, relation = number + 1, names["modifier"] if kind == "NN" else relation
        elif kind in ("JJ", "DT"):
            head = number + 1
        elif kind == "NN":
            relation = names["noun"]
        if number == root:
            head, relation = 0, "root"
        universal = UNIVERSAL.get(kind, "PUNCT") if tags == "universal" else "_"
        fields = [number, form, lemma if lemmas else "_", universal, tag if tags == "penn" else "_"]
        lines.append("\t".join(map(str, [*fields, "_", head, relation, "_", "_"])) + "\n")
    return "".join(lines) + "\n"
