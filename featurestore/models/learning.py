"""Trained classifiers, their scores and their predictions."""
