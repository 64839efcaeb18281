"""Connections, COPY and locks."""
