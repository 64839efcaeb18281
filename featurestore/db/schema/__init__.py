"""The store's schema: its format version, its upgrades, and the definitions in sql/."""
