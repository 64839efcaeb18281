"""Gives SQLFluff the `generate` that the templates in sql/ are rendered with."""

from featurestore.db.templates import *  # noqa: F403
