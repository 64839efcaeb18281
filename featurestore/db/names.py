"""The rule for names that users choose and that become SQL identifiers."""

import re

from featurestore.errors import FeatureStoreError, excerpt


def check_name(name: object, what: str, limit: int = 63) -> str:
    """Refuse a name that analysts would have to quote, or that PostgreSQL would cut short."""
    if not (isinstance(name, str) and re.fullmatch(f"[a-z][a-z0-9_]{{0,{limit - 1}}}", name)):
        raise FeatureStoreError(
            f"{excerpt(name)} cannot name {what}. Use up to {limit} lower-case letters, digits and "
            "underscores, starting with a letter."
        )
    return name
