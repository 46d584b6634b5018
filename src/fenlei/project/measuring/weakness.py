"""Which categories the model serves badly, and what to do about the worst."""

import shlex
from collections.abc import Sequence

from fenlei.evaluation import Evaluation
from fenlei.messages import Message
from fenlei.project.results import CategoryCount, Step

_WEAK = 0.5  # precision or recall
_FEWEST_MEASURED = 3  # documents of a category
_OUTNUMBERED = 10  # times fewer examples than the largest category has


def weak_categories(evaluation: Evaluation | None) -> tuple[str, ...]:
    """Lowest F1 first."""
    scores = evaluation.categories if evaluation else {}
    weak = [
        (score.f1, -score.support, name)
        for name, score in scores.items()
        if score.support >= _FEWEST_MEASURED and min(score.precision, score.recall) < _WEAK
    ]
    return tuple(name for *_, name in sorted(weak))


def weakness_step(
    categories: Sequence[CategoryCount], evaluation: Evaluation | None, can_label: bool
) -> Step | None:
    """Until there are measures, the counts of examples say which category may be weak."""
    if evaluation is None:
        ranked = sorted(categories, key=lambda category: category.examples)
        small, large = ranked[0], ranked[-1]
        if not 0 < small.examples * _OUTNUMBERED <= large.examples:
            return None
        reason = Message(
            "steps.measure",
            small=small.name,
            few=small.examples,
            large=large.name,
            many=large.examples,
        )
        return Step("measure", reason, "status PROJECT --measure")
    if not (weak := weak_categories(evaluation)):
        return None
    score = evaluation.categories[weak[0]]
    reason = Message("steps.weak", category=weak[0], recall=score.recall, precision=score.precision)
    if can_label:
        command = f"label PROJECT --category {shlex.quote(weak[0])}"
        return Step("label", Message("steps.label_weak", weakness=reason), command)
    return Step("start", Message("steps.add_to_weak", weakness=reason), "train PROJECT EXAMPLES")
