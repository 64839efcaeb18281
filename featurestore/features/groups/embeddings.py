"""Vectors from a sentence encoder run by ONNX Runtime, and the embedding group."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, lru_cache
from importlib.util import find_spec
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sqlalchemy import Connection

from featurestore.db.binary_copy import copy_binary
from featurestore.db.driver import driver
from featurestore.errors import FeatureStoreError, excerpt, import_extra
from featurestore.parallel.workers import core_count
from featurestore.text import normalize

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 128
_TOKENS_PER_RUN = 1024
_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_ARRAY_HEADER_BYTES = 20

Matrix = NDArray[np.float32]


def extra_is_installed() -> bool:
    return all(find_spec(name) for name in ("onnxruntime", "tokenizers", "huggingface_hub"))


class Encoder:
    """A transformer in ONNX format, and its tokenizer.json."""

    def __init__(self, name: str, files: tuple[Path, Path]) -> None:
        self.name, self.files = name, files
        digests = b""
        for path in files:
            with path.open("rb") as file:
                digests += hashlib.file_digest(file, "sha256").digest()
        self.checksum = hashlib.sha256(digests).hexdigest()[:16]

    @cached_property
    def _runtime(self) -> tuple[Any, Any]:
        onnxruntime = import_extra("onnxruntime", "embeddings")
        tokenizers = import_extra("tokenizers", "embeddings")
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
        """For each text, the mean of its tokens' vectors, scaled to length 1."""
        tokens = [encoding.ids for encoding in self._runtime[1].encode_batch(list(texts))]
        order = sorted(range(len(tokens)), key=lambda row: len(tokens[row]))
        parts = []
        # Texts of one length need no padding.
        for length, same in groupby(order, lambda row: len(tokens[row])):
            ids = np.array([tokens[row] for row in same], np.int64)
            size = _TOKENS_PER_RUN // max(length, 1)
            parts += [self._run(ids[start : start + size]) for start in range(0, len(ids), size)]
        vectors = np.concatenate(parts)[np.argsort(order)]
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)

    def _run(self, ids: NDArray[np.int64]) -> Any:
        session = self._runtime[0]
        known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        wanted = [given.name for given in session.get_inputs()]
        if unknown := set(wanted) - known.keys():
            raise FeatureStoreError(
                f"{self.name} is no sentence encoder: it wants the input {excerpt(min(unknown))}."
            )
        output = session.run(None, {name: known[name] for name in wanted})[0]
        return output.mean(axis=1) if output.ndim == 3 else output


def open_encoder(name: str) -> Encoder:
    """By folder or hub name. It stays in memory while its files stay the same."""
    name = str(Path(name).resolve()) if Path(name).is_dir() else name
    files = _locate(name, _MODEL_FILES), _locate(name, ("tokenizer.json",))
    return _remembered(name, files, tuple(file.stat().st_mtime_ns for file in files))


@lru_cache(maxsize=2)
def _remembered(name: str, files: tuple[Path, Path], modified: tuple[int, ...]) -> Encoder:
    return Encoder(name, files)


class Vectors:
    """Texts' vectors: from the store where it has them, and else from the encoder."""

    def __init__(self, encoder: Encoder, connection: Connection) -> None:
        self.encoder, self._connection = encoder, connection
        self._known: dict[str, Matrix] = {}
        self._new: list[str] = []

    def of(self, texts: Sequence[str]) -> Matrix:
        """One row for each text. This writes nothing."""
        if wanted := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known |= self._stored(wanted)
            if missing := [text for text in wanted if text not in self._known]:
                self._known |= zip(missing, self.encoder.encode(missing), strict=True)
                self._new += missing
        return np.array([self._known[text] for text in texts], np.float32)

    def keep(self, connection: Connection) -> None:
        """Store the vectors that had to be computed."""
        if not self._new:
            return
        matrix = self.of(self._new)
        offsets = np.arange(0, matrix.size + 1, matrix.shape[1])
        rows = {
            "encoder": pa.repeat(self.encoder.checksum, len(matrix)),
            "phrase": self._new,
            "vector": pa.ListArray.from_arrays(offsets, matrix.ravel()),
        }
        copy_binary(connection, "store.embeddings", pa.table(rows))
        self._new = []

    def _stored(self, texts: list[str]) -> dict[str, Matrix]:
        rows = driver(self._connection).execute(
            "SELECT phrase, array_send(vector) FROM store.embeddings "
            "WHERE encoder = %s AND phrase = ANY(%s)",
            (self.encoder.checksum, texts),
            prepare=False,
            binary=True,
        )
        # Each item follows its length.
        return {
            text: np.frombuffer(sent, ">f4", offset=_ARRAY_HEADER_BYTES)[1::2].astype(np.float32)
            for text, sent in rows
        }


def similarities(vectors: Vectors, xs: Sequence[str], ys: Sequence[str]) -> dict[str, Matrix]:
    """The embedding group's columns, for sides in normal form."""
    words = {phrase: phrase.split()[:MAX_TOKENS] for phrase in chain(xs, ys)}
    vectors.of([*words, *chain(*words.values())])
    of_words = {phrase: vectors.of(own) for phrase, own in words.items()}
    rows = np.empty((len(xs), 6), np.float32)
    for row, x, y in zip(rows, xs, ys, strict=True):
        cosines = of_words[x] @ of_words[y].T
        if cosines.size == 1:
            row[:] = cosines[0, 0]
            continue
        best_x, best_y = cosines.max(axis=1), cosines.max(axis=0)
        unequal = cosines[np.ix_(*(
            [word not in words[other] for word in words[own]] for own, other in ((x, y), (y, x))
        ))]  # fmt: skip
        closest = unequal.max() if unequal.size else 1
        row[:] = best_x.mean(), best_y.mean(), best_x.min(), best_y.min(), cosines[-1, -1], closest
    names = ("mean_x", "mean_y", "worst_x", "worst_y", "last", "closest")
    return {
        "emb_cosine": np.einsum("ij,ij->i", vectors.of(xs), vectors.of(ys)),
        **{f"emb_{name}": column for name, column in zip(names, rows.T, strict=True)},
    }


def compute(pairs: "pd.DataFrame", connection: Connection) -> dict[str, Matrix]:
    """The embedding group, by the default encoder."""
    xs, ys = ([normalize(phrase) for phrase in pairs[side]] for side in "xy")
    return similarities(Vectors(open_encoder(DEFAULT_ENCODER), connection), xs, ys)


def _locate(name: str, files: Sequence[str]) -> Path:
    if Path(name).is_dir():
        for file in files:
            if (Path(name) / file).is_file():
                return Path(name) / file
        raise FeatureStoreError(f"The encoder's folder {name} has no {' or '.join(files)}.")
    hub = import_extra("huggingface_hub", "embeddings")
    problems = []
    # A copy in the cache wins, so that the encoder stays the same and needs no network.
    for cached in (True, False):
        for file in files:
            try:
                return Path(hub.hf_hub_download(name, file, local_files_only=cached))
            except Exception as error:  # The hub's client passes on its HTTP library's errors.
                problems.append(error)
    raise FeatureStoreError(
        f"The encoder {excerpt(name, 200)} is no folder, and its {files[0]} could not be fetched "
        f"from the Hugging Face hub: {excerpt(problems[len(files)], 200)}. Name a folder with "
        "--encoder, or train --without embedding."
    )
