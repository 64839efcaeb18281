"""The commands that load, list and unload sources."""
