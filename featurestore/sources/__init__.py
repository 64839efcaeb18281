"""One loader for each kind of source: records to tables."""
