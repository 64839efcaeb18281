"""Summaries of training sets, computed once so that dashboards never scan a set."""
