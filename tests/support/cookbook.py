"""The queries of the cookbook in docs/sql.md."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "sql.md"


def recipes() -> dict[str, str]:
    """Each question of the cookbook, with its query."""
    cookbook = PAGE.read_text("utf-8").partition("\n## Cookbook\n")[2]
    return dict(re.findall(r"^### ([^\n]+)\n+```sql\n(.*?)^```", cookbook, re.M | re.S))
