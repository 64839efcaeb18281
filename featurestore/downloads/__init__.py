"""One-time downloads, and the folders that keep them."""
