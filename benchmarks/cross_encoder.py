"""A baseline: an NLI cross-encoder under PyTorch, asked in both directions."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.environments import environment_python

MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
Pairs = Sequence[tuple[str, str]]


class Answers(NamedTuple):
    # For each pair and each direction: contradiction, entailment and neutral.
    probabilities: np.ndarray
    seconds: float


def ask(batches: Sequence[Pairs]) -> list[Answers]:
    """Each batch is one timed call, made after the model has been loaded and warmed up."""
    python = environment_python("cross-encoder", "torch", "transformers")
    done = subprocess.run(
        [python, "-I", Path(__file__).with_name("cross_encoder_job.py"), MODEL],
        input=json.dumps([list(batch) for batch in batches]).encode(),
        stdout=subprocess.PIPE,
        check=True,
    )
    return [Answers(np.array(found), seconds) for found, seconds in json.loads(done.stdout)]


def six_labels(probabilities: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """NLI has no word for "related", so the encoder's cosine divides the neutral pairs."""
    forward, reverse = (probabilities.argmax(axis=2) == 1).T
    opposed, alike = probabilities[:, :, 0].mean(axis=1) > 0.5, cosines > 0.3
    return np.select(
        [forward & reverse, forward, reverse, opposed & alike, alike],
        ["equivalent", "forward", "reverse", "exclusion", "other_related"],
        "independent",
    )
