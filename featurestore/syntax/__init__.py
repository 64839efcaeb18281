"""Trees, grammars and kernels, on `nltk.Tree` and without a database."""
