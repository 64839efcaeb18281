"""The demo command."""

import shlex

import typer

from featurestore.cli.common import print_table, progress_bar, say
from featurestore.cli.features import print_pair
from featurestore.cli.load.common import format_counts, report_load
from featurestore.cli.training import describe

app = typer.Typer()

_SHOWN = (("company", "firm"), ("wheat", "grain"), ("rise", "fall"))
_NEXT = """\
The demo has a database of its own. To use it (in a checkout, put `uv run` before each command):

  export FEATURESTORE_URL={url}
  featurestore show buy purchase
  featurestore paraphrases important
  featurestore train demo
  featurestore predict demo cat animal
  featurestore syntax parse --draw "The board approved the plan."
  featurestore report demo
  featurestore db shell -c 'SELECT x, y, label, dist_cosine FROM training.demo LIMIT 5'

Unset FEATURESTORE_URL to return to your own store. Labelled pairs to copy the format from:
{pairs}"""


@app.command()
def demo(context: typer.Context) -> None:
    """Build a store from NLTK's samples of real data, in a database of its own, and show it."""
    from featurestore import demo

    store = context.with_resource(demo.open_demo(context.obj))
    for step in demo.steps(store):
        with progress_bar(step.title) as progress:
            result = step.run(progress=progress)
        report_load(result)
    say()
    sources = [(s.name, format_counts(s.row_counts), s.licence) for s in store.sources()]
    print_table(("source", "size", "licence"), sources)
    say()
    describe(demo.demo_set(store))
    say("  Its pairs are model-written and model-labelled.")
    for x, y in _SHOWN:
        say()
        print_pair(store, x, y)
    say()
    say(_NEXT.format(url=shlex.quote(store.url), pairs=demo.PAIRS))
