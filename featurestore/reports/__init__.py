"""Dashboards for Apache Superset, and the same charts as one HTML page."""
