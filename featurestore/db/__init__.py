"""Connections, the embedded server and schema upgrades."""
