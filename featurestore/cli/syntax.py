"""Commands for treebanks, parsing and tree kernels."""

import json
import re
from dataclasses import asdict
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from featurestore.cli.common import note, open_store, print_table, progress_bar, say
from featurestore.cli.load.common import run_load, with_load_options
from featurestore.cli.options import Encoding
from featurestore.errors import FeatureStoreError, excerpt

if TYPE_CHECKING:
    from nltk import Tree

    from featurestore.syntax import Parse

app = typer.Typer()
load = typer.Typer()
syntax = typer.Typer(no_args_is_help=True, help="Parse, generate and compare sentences.")
app.add_typer(syntax, name="syntax")

Treebanks = Annotated[
    list[str] | None,
    typer.Option("--treebank", metavar="NAME", help="Learn from this loaded treebank, not all."),
]
Plain = Annotated[
    bool, typer.Option("--plain", help="Use the rules of features.pcfg as they are. Less accurate.")
]
Draw = Annotated[bool, typer.Option("--draw", help="Draw each tree.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, an object to a line.")]

# "(NP (DT ..." or "(NN dog)", but not a sentence that opens with an aside.
_BRACKETS = re.compile(r"\s*\(\s*[^\s()]*\s*(\(|\s[^\s()]+\s*\)\s*$)")


class KernelKind(StrEnum):
    subset = "subset"
    subtree = "subtree"


@load.command()
@with_load_options
def treebank(
    context: typer.Context,
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files or folders.")],
    **options: Any,
) -> None:
    """Load trees in Penn brackets, and count their rules."""
    run_load(open_store(context).load_treebank, paths, **options)


@syntax.command()
def parse(
    context: typer.Context,
    sentences: Annotated[
        list[str] | None, typer.Argument(metavar="[SENTENCE]...", help="Each in quotes.")
    ] = None,
    file: Annotated[
        str | None, typer.Option(metavar="PATH", help="A sentence to a line; - is standard input.")
    ] = None,
    tags: Annotated[
        list[str] | None,
        typer.Option(help="A sentence's tags, with spaces between and _ for any. Once for each."),
    ] = None,
    tokenized: Annotated[
        bool, typer.Option("--tokenized", help="Split the sentences at spaces only.")
    ] = False,
    draw: Draw = False,
    as_json: Json = False,
    plain: Plain = False,
    treebanks: Treebanks = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Print each sentence's most probable tree, and natural log probabilities."""
    from featurestore.readers.corpus.treebank import read_sentences

    if not sentences and file is None:
        raise FeatureStoreError("Give a sentence in quotes, or a file of them with --file.")
    texts = [*(sentences or []), *(read_sentences(file, encoding) if file is not None else [])]
    grammar = open_store(context).grammar(treebanks, plain=plain)
    with progress_bar("Parsing") as progress:
        inputs = [text.split() if tokenized else text for text in texts]
        parses = grammar.parse_all(inputs, tags or None, progress=progress)
    for result in parses:
        _print_parse(result, draw, as_json)


@syntax.command()
def sample(
    context: typer.Context,
    count: Annotated[int, typer.Option("--count", "-n", help="How many sentences.")] = 10,
    seed: Annotated[int, typer.Option(help="The same seed gives the same sentences.")] = 0,
    max_depth: Annotated[int, typer.Option(help="The most nodes above any word.")] = 20,
    trees: Annotated[bool, typer.Option("--trees", help="Print trees in brackets.")] = False,
    draw: Draw = False,
    treebanks: Treebanks = None,
) -> None:
    """Generate random sentences from features.pcfg."""
    from featurestore.syntax.trees import unescape

    for tree in (
        open_store(context).grammar(treebanks).sample(count, seed=seed, max_depth=max_depth)
    ):
        say(_format_tree(tree, draw) if trees or draw else unescape(" ".join(tree.leaves())))


@syntax.command()
def score(
    context: typer.Context,
    gold: Annotated[str, typer.Argument(help="A file or folder of correct trees.")],
    parsed: Annotated[
        str | None, typer.Argument(help="Parses of them. By default the store's grammar parses.")
    ] = None,
    max_words: Annotated[int, typer.Option(min=1, help="Leave out longer sentences.")] = 40,
    gold_tags: Annotated[
        bool, typer.Option("--gold-tags", help="Give the parser the correct tags too.")
    ] = False,
    as_json: Json = False,
    plain: Plain = False,
    treebanks: Treebanks = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Give labelled precision, recall and F1, by EVALB's conventions."""
    from featurestore.readers.corpus.treebank import read_treebank
    from featurestore.syntax import score as score_trees

    trees = read_treebank(gold, encoding)
    if parsed is not None:
        result = score_trees(trees, read_treebank(parsed, encoding), max_words=max_words)
    else:
        grammar = open_store(context).grammar(treebanks, plain=plain)
        with progress_bar("Parsing") as progress:
            result = grammar.score(
                trees, max_words=max_words, gold_tags=gold_tags, progress=progress
            )
    _print_measures(asdict(result), as_json)
    if left_out := len(trees) - result.sentences:
        note(f"Left out {left_out:,} trees that have over {max_words} words, or none.")


@syntax.command()
def kernel(
    context: typer.Context,
    items: Annotated[
        list[str],
        typer.Argument(metavar="A B...", help="Trees in brackets, or sentences to parse."),
    ],
    decay: Annotated[float, typer.Option(help="The weight of each rule in a fragment.")] = 1.0,
    kind: Annotated[
        KernelKind, typer.Option(help="Count all fragments, or only whole subtrees.")
    ] = KernelKind.subset,
    words: Annotated[bool, typer.Option(help="Without words, only structure counts.")] = True,
    as_json: Json = False,
    treebanks: Treebanks = None,
) -> None:
    """Give two trees' kernel and diversity, or the mean diversity of more."""
    from featurestore.syntax import diversity, read_tree, tree_kernel

    texts = [item for item in items if not _BRACKETS.match(item)]
    parses = open_store(context).grammar(treebanks).parse_all(texts, inside=False) if texts else []
    parsed = {text: result.tree for text, result in zip(texts, parses, strict=True)}
    trees = [parsed[item] if item in parsed else read_tree(item) for item in items]
    if None in trees:
        raise FeatureStoreError(f"No parse for {excerpt(items[trees.index(None)])}.")
    options: dict[str, Any] = {"decay": decay, "kind": kind.value, "words": words}
    measures = {}
    if len(trees) == 2:
        measures["kernel"] = tree_kernel(*trees, **options)
        measures["normalized"] = tree_kernel(*trees, normalize=True, **options)
    _print_measures(measures | {"diversity": diversity(trees, **options)}, as_json)


def _format_tree(tree: Tree, drawn: bool) -> str:
    from featurestore.syntax import brackets, draw

    return draw(tree) if drawn else brackets(tree)


def _print_parse(result: Parse, draw: bool, as_json: bool) -> None:
    """Without JSON the output is a treebank: a comment, then the tree or else empty brackets."""
    best, inside = result.log_probability, result.inside_log_probability
    if as_json:
        fields = {
            "words": result.words,
            "tree": _format_tree(result.tree, draw) if result else None,
            "log_probability": best if result else None,
            "inside_log_probability": inside if result else None,
            "coarse": result.coarse,
        }
        say(json.dumps(fields))
    elif result:
        coarse = ", by the coarse grammar" if result.coarse else ""
        say(f"# log probability {best:.4f}, inside {inside:.4f}{coarse}")
        say(_format_tree(result.tree, draw))
    else:
        say(f"# No parse: {' '.join(result.words)}\n()")


def _print_measures(measures: dict[str, Any], as_json: bool) -> None:
    if as_json:
        say(json.dumps(measures))
    else:
        rows = [(name.replace("_", " "), value) for name, value in measures.items()]
        print_table(["measure", "value"], rows)
