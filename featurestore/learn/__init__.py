"""The relation classifier."""
