"""The facade's methods for each kind of source."""
