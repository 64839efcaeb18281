"""Loading lists of words and phrases: frequencies, translations, thesauri and vectors."""
