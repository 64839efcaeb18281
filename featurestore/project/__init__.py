"""Project files: one file declares a store, `plan` compares the two, and `apply` acts on that."""
