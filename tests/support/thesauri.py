"""What the loaded thesauri state."""

from sqlalchemy import text


def statements(connection, pairs):
    """For each pair, its row of features.stated, or None."""
    query = text("SELECT relation, label, steps, source FROM features.stated(:x, :y)")
    return [connection.execute(query, {"x": x, "y": y}).first() for x, y in pairs]
