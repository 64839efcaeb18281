"""Decisions that people make about pairs, and the queue of pairs to ask them about."""
