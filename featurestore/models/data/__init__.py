"""The tables that hold the rows of each kind of source."""
