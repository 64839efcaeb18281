"""Backups, reader roles and health checks."""
