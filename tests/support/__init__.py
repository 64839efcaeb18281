"""Helpers and sample data that several test modules share."""
