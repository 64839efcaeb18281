"""From pairs to predictions: a model's inputs, its outputs, and batches of them."""
