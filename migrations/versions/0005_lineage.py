"""One record of what sets and models were made from."""

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    pass
