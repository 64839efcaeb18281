"""A sentence encoder, run by ONNX Runtime."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featurestore.errors import FeatureStoreError, excerpt
from featurestore.parallel.workers import core_count

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 128
_TOKENS_PER_RUN = 1024
# Each run reads all the weights, which takes about as long as encoding this many more tokens.
_PADDING_PER_RUN = 8
_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_TOKENIZER_FILE = "tokenizer.json"
_POOLING_FILE = "1_Pooling/config.json"
_POOLED_OUTPUT = "sentence_embedding"
# From token vectors, shaped (texts, tokens, width), to text vectors. The names are those of
# Sentence Transformers. Several, joined by +, are concatenated.
_POOLINGS: dict[str, Callable[[Any], Any]] = {
    "cls": lambda tokens: tokens[:, 0],
    "max": lambda tokens: tokens.max(axis=1),
    "mean": lambda tokens: tokens.mean(axis=1),
    "mean_sqrt_len": lambda tokens: tokens.sum(axis=1) / tokens.shape[1] ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, 1, np.arange(tokens.shape[1]) + 1.0),
    "lasttoken": lambda tokens: tokens[:, -1],
}

Matrix = NDArray[np.float32]
# Each text's token ids.
Tokens = list[list[int]]


class Encoder:
    """A transformer in ONNX format, and its tokenizer.json."""

    def __init__(self, name: str, files: tuple[Path, Path], pooling: str | None) -> None:
        self.name, self.files = name, files
        digests = b""
        for path in files:
            with path.open("rb") as file:
                digests += hashlib.file_digest(file, "sha256").digest()
        self.checksum = hashlib.sha256(digests).hexdigest()[:16]
        self.pooling = pooling or self._own_pooling()
        # Its vectors' key in store.embeddings.
        self.key = self.checksum if self.pooling == "mean" else f"{self.checksum}:{self.pooling}"

    def description(self) -> dict[str, str]:
        """What a model records, to open the same encoder later."""
        return {"name": self.name, "checksum": self.checksum, "pooling": self.pooling}

    def _own_pooling(self) -> str:
        """The model's pooled output if it has one, else what its settings say, else the mean."""
        if any(output.name == _POOLED_OUTPUT for output in self._runtime[0].get_outputs()):
            return _POOLED_OUTPUT
        file = _locate(self.name, (_POOLING_FILE,))
        if file is None:
            return "mean"
        try:
            settings = dict(json.loads(file.read_bytes()))
        except (ValueError, TypeError) as error:
            raise FeatureStoreError(f"Cannot read {file}: {error}") from error
        modes = settings.get("pooling_mode") or [
            mode
            for mode in _POOLINGS
            if any(settings.get(f"pooling_mode_{mode}{end}") for end in ("", "_token", "_tokens"))
        ]
        modes = list(map(str, modes)) if isinstance(modes, list) else [str(modes)]
        if not modes or not set(modes) <= _POOLINGS.keys():
            raise FeatureStoreError(f"{file} names none of the poolings {', '.join(_POOLINGS)}.")
        return "+".join(modes)

    @cached_property
    def _runtime(self) -> tuple[Any, Any]:
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = core_count()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            session = onnxruntime.InferenceSession(self.files[0], options, ["CPUExecutionProvider"])
            tokenizer = tokenizers.Tokenizer.from_file(self.files[1])
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(MAX_TOKENS)
            return session, tokenizer.compile()
        except Exception as error:  # Neither library has a base class for its errors.
            raise FeatureStoreError(f"Cannot read the encoder {self.name}: {error}") from error

    def encode(self, texts: Sequence[str]) -> Matrix:
        """For each text, its tokens' pooled vector, scaled to length 1."""
        tokens = [encoding.ids for encoding in self._runtime[1].encode_batch(list(texts))]
        order = sorted(range(len(tokens)), key=lambda row: len(tokens[row]))
        runs = self._runs([tokens[row] for row in order])
        vectors = np.concatenate([self._run(run) for run in runs])[np.argsort(order)]
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)

    def _runs(self, texts: Tokens) -> Iterator[Tokens]:
        """Texts that are sorted by length, cut into those that are encoded together."""
        run: Tokens = []
        for text in texts:
            padding = len(run) * (len(text) - len(run[-1])) if run else 0
            if run and not (
                (len(run) + 1) * len(text) <= _TOKENS_PER_RUN
                and padding <= _PADDING_PER_RUN
                and (self._can_pad if padding else self._can_batch)
            ):
                yield run
                run = []
            run.append(text)
        yield run

    @cached_property
    def _can_batch(self) -> bool:
        """Whether texts leave each other's vectors alone. Quantized models scale by the batch."""
        shortest = len(self._samples[0])
        return self._same_alone([text[:shortest] for text in self._samples])

    @cached_property
    def _can_pad(self) -> bool:
        """Whether the model ignores padding, too. A pooled output may not."""
        return self._can_batch and self._same_alone(self._samples)

    @cached_property
    def _samples(self) -> Tokens:
        texts = ["1 2", "no one is in it", "what will we do", "a dog and a cat and a cow"]
        return sorted((encoding.ids for encoding in self._runtime[1].encode_batch(texts)), key=len)

    def _same_alone(self, texts: Tokens) -> bool:
        alone = np.concatenate([self._run([text]) for text in texts])
        return bool(np.allclose(self._run(texts), alone, rtol=0, atol=1e-5 * np.abs(alone).max()))

    def _run(self, texts: Tokens) -> Any:
        """The pooled vectors of texts that are sorted by length."""
        session, lengths = self._runtime[0], [len(text) for text in texts]
        ids = np.array([text + [0] * (lengths[-1] - len(text)) for text in texts], np.int64)
        mask = (np.arange(lengths[-1]) < np.array(lengths)[:, np.newaxis]).astype(np.int64)
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
        wanted = [given.name for given in session.get_inputs()]
        if unknown := set(wanted) - known.keys():
            raise FeatureStoreError(
                f"{self.name} is no sentence encoder: it wants the input {excerpt(min(unknown))}."
            )
        outputs = [_POOLED_OUTPUT] if self.pooling == _POOLED_OUTPUT else None
        output = session.run(outputs, {name: known[name] for name in wanted})[0]
        if output.ndim == 2:
            return output
        parts = []
        for length in dict.fromkeys(lengths):
            start = lengths.index(length)
            own = output[start : start + lengths.count(length), :length]
            parts.append(np.hstack([_POOLINGS[mode](own) for mode in self.pooling.split("+")]))
        return np.concatenate(parts)


def open_encoder(name: str, pooling: str | None = None) -> Encoder:
    """By folder or hub name, with its own pooling unless one is given.

    It stays in memory while its files stay the same.
    """
    pooling = pooling or ("mean" if name == DEFAULT_ENCODER else None)
    if not os.path.isdir(name):  # A file in the hub's cache never changes.
        return _cached_encoder(name, pooling, ())
    folder = Path(name).resolve()
    watched = (folder / file for file in (*_MODEL_FILES, _TOKENIZER_FILE, _POOLING_FILE))
    modified = tuple(file.stat().st_mtime_ns for file in watched if file.exists())
    return _cached_encoder(str(folder), pooling, modified)


@lru_cache(maxsize=2)
def _cached_encoder(name: str, pooling: str | None, modified: tuple[int, ...]) -> Encoder:
    files = _require(name, _MODEL_FILES), _require(name, (_TOKENIZER_FILE,))
    return Encoder(name, files, pooling)


def _require(name: str, files: Sequence[str]) -> Path:
    if found := _locate(name, files):
        return found
    raise FeatureStoreError(
        f"The encoder {excerpt(name, 200)} has no {' or '.join(files)}. Name another hub model or "
        "folder with --encoder, or train --without embedding."
    )


def _locate(name: str, files: Sequence[str]) -> Path | None:
    """The first of the files that a folder or a hub repository has."""
    if Path(name).is_dir():
        return next((path for file in files if (path := Path(name) / file).is_file()), None)
    from huggingface_hub import hf_hub_download

    problems = []
    # A copy in the cache wins, so that the encoder stays the same and needs no network.
    for cached in (True, False):
        for file in files:
            try:
                return Path(hf_hub_download(name, file, local_files_only=cached))
            except Exception as error:  # The hub's client passes on its HTTP library's errors.
                if not cached and not _is_absent(error):
                    problems.append(error)
    if problems:
        raise FeatureStoreError(
            f"The encoder {excerpt(name, 200)} is no folder, and its {files[0]} could not be "
            f"fetched from the Hugging Face hub: {excerpt(problems[0], 200)}. Name a folder with "
            "--encoder, or train --without embedding."
        )
    return None


def _is_absent(error: BaseException) -> bool:
    """Whether the hub, or a mirror of it, answered that there is no such file."""
    responses = (getattr(cause, "response", None) for cause in (error, error.__cause__))
    return any(getattr(response, "status_code", None) == 404 for response in responses)
