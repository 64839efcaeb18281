"""Passages parsed by spaCy, with the annotations that its own pipeline would give."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from featurestore.downloads.spacy_model import DEFAULT_MODEL, default_model
from featurestore.errors import FeatureStoreError, excerpt, import_extra
from featurestore.readers.corpus.parses import Token

_MAX_STRINGS = 1_000_000
_BATCH_SIZE = 32
# In spaCy's English models, these two rule-based steps come last and take half of the time.
_STATISTICAL, _RULE_BASED = ["tok2vec", "tagger", "parser"], ["attribute_ruler", "lemmatizer"]
_OWN_ATTRIBUTES = {"ORTH", "LOWER", "TAG", "DEP", "IS_SPACE"}
_SEPARATOR = ("|", "NFP", "punct")

# A token's text, tag and dependency relation; and its lemma, part of speech, tag and morphology.
Key = tuple[str, str, str]
Analysis = tuple[str, str, str, str]


def describe_model(model: str) -> str:
    """A model's own name and version, wherever it is installed."""
    return "{lang}_{name} {version}".format_map(_load(model).pipeline.meta)


def parse_sentences(model: str, passages: Sequence[tuple[int, str]]) -> list[list[Token]]:
    """The sentences of passages, each of which is a line number and a text."""
    parser, sentences = _load(model), []
    parsed = parser.parse(text for _, text in passages)
    for (line, _), (document, analyses) in zip(passages, parsed, strict=True):
        for sentence in document.sents:
            tokens = []
            for token in sentence:
                head = 0 if token.head.i == token.i else token.head.i - sentence.start + 1
                tokens.append(Token(line, head, token.dep_, token.text, *analyses[token.i]))
            sentences.append(tokens)
    if len(parser.pipeline.vocab.strings) > _MAX_STRINGS:
        _load.cache_clear()  # A pipeline never forgets a word that it has seen.
    return sentences


class _Parser:
    """Runs a pipeline's rule-based steps once for each distinct token, where that is the same."""

    def __init__(self, pipeline: Any) -> None:
        self.pipeline = pipeline
        self._known: dict[Key, Analysis] = {}
        self._rules_of_several_tokens = _rules_of_several_tokens(pipeline)

    def parse(self, texts: Iterable[str]) -> Iterator[tuple[Any, list[Analysis]]]:
        if self._rules_of_several_tokens is None:
            for document in self.pipeline.pipe(texts, batch_size=_BATCH_SIZE):
                yield document, list(map(_analysis, document))
            return
        for document in self.pipeline.pipe(texts, batch_size=_BATCH_SIZE, disable=_RULE_BASED):
            if self._rules_of_several_tokens(document):
                yield document, self._apply_rules(document)
            else:
                keys = [(token.text, token.tag_, token.dep_) for token in document]
                self._learn([key for key in dict.fromkeys(keys) if key not in self._known])
                yield document, [self._known[key] for key in keys]

    def _learn(self, keys: list[Key]) -> None:
        from spacy.tokens import Doc

        if not keys:
            return
        # Separators keep rules of several tokens from matching by chance.
        words, tags, relations = zip(*(t for key in keys for t in (key, _SEPARATOR)), strict=True)
        document = Doc(
            self.pipeline.vocab,
            words=list(words),
            tags=list(tags),
            deps=list(relations),
            heads=list(range(len(words))),
        )
        self._known.update(zip(keys, self._apply_rules(document)[::2], strict=True))

    def _apply_rules(self, document: Any) -> list[Analysis]:
        for name in _RULE_BASED:
            self.pipeline.get_pipe(name)(document)
        return list(map(_analysis, document))


def _analysis(token: Any) -> Analysis:
    return token.lemma_, token.pos_, token.tag_, str(token.morph)


def _rules_of_several_tokens(pipeline: Any) -> Any:
    """A matcher for the rules that span tokens, or None if others too may depend on context."""
    from spacy.matcher import Matcher

    if pipeline.pipe_names != _STATISTICAL + _RULE_BASED:
        return None
    rules = getattr(pipeline.get_pipe("attribute_ruler"), "patterns", [])
    patterns = [pattern for rule in rules for pattern in rule["patterns"]]
    read = {str(name).upper() for pattern in patterns for token in pattern for name in token}
    if getattr(pipeline.get_pipe("lemmatizer"), "mode", "") != "rule" or read - _OWN_ATTRIBUTES:
        return None
    matcher = Matcher(pipeline.vocab)
    matcher.add("several", [pattern for pattern in patterns if len(pattern) > 1])
    # A rule that changes the parse itself must run on the real document.
    for rule in rules:
        if {"DEP", "HEAD", "SENT_START"} & {str(name).upper() for name in rule["attrs"]}:
            matcher.add("several", rule["patterns"])
    return matcher


@lru_cache(maxsize=1)
def _load(model: str) -> _Parser:
    spacy = import_extra("spacy", "spacy")
    from thinc.api import use_ops

    location = default_model() if model == DEFAULT_MODEL else model
    try:
        # NumPy's BLAS is a third quicker than the one that spaCy uses by default.
        with use_ops("numpy", use_blis=False):
            pipeline = spacy.load(location, exclude=["ner"])
    except Exception as error:  # Any package or folder can be named, and each fails in its own way.
        raise FeatureStoreError(
            f"spaCy cannot load the model {excerpt(model, 200)}: {error}\nGive --model an "
            "installed model, or the folder that holds a model's config.cfg. Without --model, "
            f"{DEFAULT_MODEL} is downloaded and used."
        ) from error
    if not any("token.dep" in pipeline.get_pipe_meta(name).assigns for name in pipeline.pipe_names):
        raise FeatureStoreError(
            f"The spaCy model {excerpt(model, 200)} has no dependency parser. "
            "Give --model one that has, such as en_core_web_sm."
        )
    return _Parser(pipeline)
