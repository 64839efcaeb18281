"""Thesauri, taxonomies and ontologies, read as concepts and the links between them."""
