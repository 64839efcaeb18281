"""The learning algorithms. They read arrays, and know nothing of the database."""
