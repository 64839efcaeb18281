"""The catalog, retrieval, and users' own groups."""
