"""Feature groups that Python computes, and users' own groups."""
