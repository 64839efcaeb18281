"""Gives SQLFluff the `generate` that the templates in sql/ are rendered with."""

from featurestore.db.schema.templates import *  # noqa: F403
