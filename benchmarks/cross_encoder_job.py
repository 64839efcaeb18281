"""Runs in the cross-encoder's own environment: batches of pairs in, answers and times out."""

import json
import sys
import time

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
model = AutoModelForSequenceClassification.from_pretrained(sys.argv[1]).eval()
COLUMNS = [model.config.label2id[name] for name in ("contradiction", "entailment", "neutral")]


def answer(pairs):
    both = [order for x, y in pairs for order in ((x, y), (y, x))]
    # Texts of like length go together, to spare padding.
    places = sorted(range(len(both)), key=lambda place: sum(map(len, both[place])))
    found = torch.empty(len(both), 3)
    for start in range(0, len(both), 64):
        chosen = places[start : start + 64]
        first, second = ([both[place][side] for place in chosen] for side in (0, 1))
        inputs = tokenizer(first, second, padding=True, truncation=True, return_tensors="pt")
        with torch.inference_mode():
            found[chosen] = model(**inputs).logits.softmax(dim=1)[:, COLUMNS]
    return found.reshape(-1, 2, 3).tolist()


answer([("warm", "up")] * 4)
results = []
for batch in json.load(sys.stdin):
    started = time.perf_counter()
    results.append((answer(batch), time.perf_counter() - started))
json.dump(results, sys.stdout)
