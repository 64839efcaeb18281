"""The embedded PostgreSQL server, and PostgreSQL's programs."""
