"""Train gensim's word2vec, and print the cosines of some pairs as JSON. It needs only gensim.

Usage: python word2vec_job.py SENTENCES PAIRS
"""

import json
import os
import sys
from pathlib import Path

from gensim.models import Word2Vec

if __name__ == "__main__":
    sentences, pairs = sys.argv[1:]
    vectors = Word2Vec(corpus_file=sentences, sg=1, workers=os.cpu_count(), seed=0).wv
    cosines = [
        float(vectors.similarity(x, y)) if x in vectors and y in vectors else None
        for x, y in json.loads(Path(pairs).read_text())
    ]
    print(json.dumps(cosines))
