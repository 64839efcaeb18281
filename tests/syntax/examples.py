"""A small treebank, and generators of grammars and trees."""

import random

from nltk import PCFG, Nonterminal, ProbabilisticProduction, Tree

TREEBANK = """\
( (S (NP-SBJ (DT The) (NN dog)) (VP (VBD chased) (NP (DT a) (JJ small) (NN cat))) (. .)) )
( (S (NP-SBJ-1 (DT The) (NN cat))
     (VP (VBD was)
         (VP (VBN chased) (NP (-NONE- *-1)) (PP (IN by) (NP-LGS (DT the) (NN dog)))))
     (. .)) )
(ROOT (S (NP (NNS Dogs)) (VP (VBP eat) (NP (NP (NNS bones)) (CC and) (NP (NNS biscuits)))) (. .)))
(TOP (S (NP (DT A) (NN bird)) (VP (VBD sang) (PP-LOC=2 (IN in) (NP (DT the) (NN garden)))) (. .)))
(NP (NP (DT a) (JJ big) (JJ old) (NN dog)) (PRN (-LRB- -LRB-) (NP (NNP Rex)) (-RRB- -RRB-)))
"""


def random_pcfg(seed, cycles=True):
    """Rules of one to four children, with words among them, unary chains and unary cycles."""
    generator = random.Random(seed)
    symbols = [Nonterminal(name) for name in "SABCD"]
    productions = []
    for index, left in enumerate(symbols):
        below = symbols if cycles else symbols[index + 1 :]
        rights = [(generator.choice("abc"),)]
        rights += [(symbol,) for symbol in below if generator.random() < 0.35]
        rights += [
            tuple(generator.choices([*symbols, *symbols, "a", "b"], k=size))
            for size in (2, 2, 3, 4)
        ]
        weights = {right: generator.uniform(0.1, 1) for right in rights}
        productions += [
            ProbabilisticProduction(left, right, prob=weight / sum(weights.values()))
            for right, weight in weights.items()
        ]
    return PCFG(symbols[0], productions)


def random_tree(generator, depth):
    label = generator.choice("AB")
    if depth == 1 or generator.random() < 0.25:
        return Tree(label, [generator.choice("xA")])
    return Tree(label, [random_tree(generator, depth - 1) for _ in range(generator.randint(1, 2))])
