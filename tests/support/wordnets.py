"""Small WordNets in Princeton's format: random ones, with cycles, and ones that a test lists."""

import random

FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
LEMMAS = [
    *(f"{first}{last}" for first in "bcdfg" for last in ("ox", "ake", "ly", "aman", "ak")),
    "hot_dog",
    "Paris",
]
ENDINGS = ("", "s", "es", "ed", "ing", "er", "est")
SYNSET_POINTERS = ["@", "@", "@", "@i", "^", "=", ">", "*", "#m", "#p", "%s", "%p", "&"]
LINE_BYTES = 200


def write_wordnet(folder, seed, size=14):
    rng = random.Random(seed)
    folder.mkdir()
    synsets = {
        (pos, n): rng.sample(LEMMAS, rng.choice((1, 2))) for pos in FILES for n in range(size)
    }
    for pos, word in FILES.items():
        lines, offsets = [], {}
        for number in range(size):
            lemmas, pointers = synsets[pos, number], []
            for symbol in rng.choices([*SYNSET_POINTERS, "!", "\\", "+"], k=rng.randrange(4)):
                target_pos = pos if rng.random() < 0.8 else rng.choice("nvar")
                ends = "0000" if symbol in SYNSET_POINTERS else f"{len(lemmas):02}01"
                pointers.append(
                    f"{symbol} {rng.randrange(size) * LINE_BYTES:08} {target_pos} {ends}"
                )
            offset = f"{number * LINE_BYTES:08}"
            fields = [offset, "03", pos, f"{len(lemmas):02}", *(f"{name} 0" for name in lemmas)]
            line = " ".join([*fields, f"{len(pointers):03}", *pointers, "| a made-up sense"])
            lines.append(line.ljust(LINE_BYTES - 1) + "\n")
            for name in lemmas:
                offsets.setdefault(name.lower(), []).append(offset)
        (folder / f"data.{word}").write_text("".join(lines))
        (folder / f"index.{word}").write_text(
            "".join(
                f"{name} {pos} {len(found)} 0 {len(found)} 0 {' '.join(found)}\n"
                for name, found in sorted(offsets.items())
            )
        )
        (folder / f"{word}.exc").write_text(
            f"geese {' '.join(rng.sample(LEMMAS[:20], 2))}\nboxes cox\n"
        )
    (folder / "lexnames").write_text("".join(f"{n:02}\tnoun.kind{n}\t1\n" for n in range(4)))
    return folder


def spellings():
    plain = [name.replace("_", " ") for name in LEMMAS]
    return [name + ending for name in plain for ending in ENDINGS] + ["geese", "blies", "bamen"]


def write_listed_wordnet(folder, synsets, exceptions=None):
    """`synsets` maps names such as dog.n to their words, pointers and gloss, in sense order.

    Pointers are written as "@ canine.n ! cat.n". One between lemmas joins the two first words.
    """
    folder.mkdir()
    names = {pos: [name for name in synsets if name[-1] == pos] for pos in FILES}

    def offset(name):
        return f"{names[name[-1]].index(name) * LINE_BYTES:08}"

    for pos, word in FILES.items():
        lines, index = [], {}
        for name in names[pos]:
            lemmas, pointers, gloss = synsets[name]
            lemmas, pointers = lemmas.split(), pointers.split()
            fields = [offset(name), "03", pos, f"{len(lemmas):02x}", *(f"{w} 0" for w in lemmas)]
            fields.append(f"{len(pointers) // 2:03}")
            for symbol, target in zip(pointers[::2], pointers[1::2], strict=True):
                ends = "0000" if symbol in SYNSET_POINTERS else "0101"
                fields += [symbol, offset(target), target[-1], ends]
            lines.append(" ".join([*fields, "|", gloss]).ljust(LINE_BYTES - 1) + "\n")
            for lemma in lemmas:
                index.setdefault(lemma.lower(), []).append(offset(name))
        (folder / f"data.{word}").write_text("".join(lines))
        (folder / f"index.{word}").write_text(
            "".join(
                f"{lemma} {pos} {len(found)} 0 {len(found)} 0 {' '.join(found)}\n"
                for lemma, found in sorted(index.items())
            )
        )
        if exceptions is not None:
            (folder / f"{word}.exc").write_text(exceptions.get(pos, ""))
    (folder / "lexnames").write_text("".join(f"{n:02}\tnoun.kind{n}\t1\n" for n in range(4)))
    return folder
