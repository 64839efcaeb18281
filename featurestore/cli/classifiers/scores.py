"""How the commands print a model's probabilities, scores and comparisons."""

from typing import Any

from featurestore.cli.common import print_table, say

_METRICS = {"weighted_f1": "Weighted F1", "spearman": "Spearman's correlation"}
_ABLATIONS = {
    "retrain": "retrained without each group",
    "shuffle": "with each group's values shuffled",
}


def print_probabilities(chances: dict[str, float]) -> None:
    print_table(["label", "probability"], [(label, round(p, 4)) for label, p in chances.items()])


def print_report(report: dict[str, Any]) -> None:
    made_from, splits, metric = report["training_set"], report["splits"], report["metric"]
    say(
        f"{report['name']}_v{report['version']}: {'' if report['labels'] else 'graded '}"
        f"{report['kind']} model, trained on {report['settings']['training_pairs']:,} pairs of "
        f"{made_from['name']}_v{made_from['version']}."
    )
    say(f"Groups: {', '.join(group['name'] for group in report['groups'])}.")
    for split in [*splits][-1:]:
        _print_classes(splits[split], split)
        if ablation := splits[split]["ablation"]:
            say()
            print_table(
                ["group", "score", "change"],
                [
                    (group, _figure(row[metric]), f"{row['change']:+.3f}")
                    for group, row in ablation.items()
                ],
                f"{_METRICS[metric]}, {_ABLATIONS[report['settings']['ablation']]}, on {split}",
            )
    say()
    for split, scores in splits.items():
        _print_scores(scores, metric, split)


def print_evaluation(result: dict[str, Any]) -> None:
    where = f"{result['pairs']:,} pairs"
    say(f"{result['model']} on {where}.")
    _print_classes(result, where)
    say()
    if "macro_f1" in result:
        say(f"Accuracy: {result['accuracy']:.3f}. Macro F1: {result['macro_f1']:.3f}.")
    _print_scores(result, result["metric"], where)


def print_comparison(result: dict[str, Any], top: int) -> None:
    a, b = result["models"].values()
    parts = {"all": result}
    if result["new_pairs"] and result["new_pairs"]["pairs"] < result["pairs"]:
        parts["not in training"] = result["new_pairs"]
    if result["new_words"]:
        parts["with no word in training"] = result["new_words"]
    print_table(
        ["pairs", "count", a, b, "difference", "95% interval"],
        [
            (
                *(name, part["pairs"], _figure(part["a"]), _figure(part["b"])),
                _figure(part["difference"], "+"),
                part["interval"] and " to ".join(_figure(end, "+") for end in part["interval"]),
            )
            for name, part in parts.items()
        ],
        f"{_METRICS[result['metric']]} on the same {result['split'] or 'given'} pairs",
    )
    # Pairs that a model was trained on would favour it.
    fair = parts.get("not in training", result)
    if interval := fair["interval"]:
        on = "" if fair is result else " on the pairs that were not in training"
        better = b if interval[0] > 0 else a if interval[1] < 0 else None
        say(f"\n{better} is better{on}." if better else f"\nNeither is clearly better{on}.")
    rows = result["disagreements"]
    more = f" The first {top:,} follow, and --json gives all." if len(rows) > top else ""
    say(f"\nThey disagree on {len(rows):,} pairs.{more}")
    if rows[:top]:
        print_table(["x", "y", "label", a, b], [[*row.values()] for row in rows[:top]])


def _print_scores(scores: dict[str, Any], metric: str, where: str) -> None:
    say(f"{_METRICS[metric]} on {where}: {_figure(scores[metric])}")
    if unstated := scores["unstated"]:
        say(
            f"  without the {scores['pairs'] - unstated['pairs']:,} pairs that a thesaurus or a "
            f"reviewer states: {_figure(unstated[metric])}"
        )
    new_pairs, new_words = scores["new_pairs"], scores["new_words"]
    if not new_words:
        say("  Its score on new words is not known.")
        return
    if shared := scores["pairs"] - new_pairs["pairs"]:
        say(
            f"  without the {shared:,} pairs that are also in training, in either order: "
            f"{_figure(new_pairs[metric])}"
        )
    if count := new_words["pairs"]:
        say(f"  on the {count:,} pairs with no word in training: {_figure(new_words[metric])}")
    else:
        say("  Every pair has a word from training. To score new words, use --split lexical.")


def _print_classes(scores: dict[str, Any], where: str) -> None:
    if "classes" not in scores:
        return
    say()
    print_table(
        ["label", "precision", "recall", "F1", "pairs"],
        [
            (label, *(_figure(row[key]) for key in ("precision", "recall", "f1")), row["support"])
            for label, row in scores["classes"].items()
        ],
        f"Scores on {where}",
    )
    say()
    confusion = scores["confusion"]
    print_table(
        ["true \\ predicted", *next(iter(confusion.values()))],
        [(label, *row.values()) for label, row in confusion.items()],
        f"Confusions on {where}",
    )


def _figure(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}.3f}"
