"""Training from end to end, whatever the method."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fenlei.encoder import MemoryCache, VectorCache
from fenlei.errors import warn
from fenlei.model import Model
from fenlei.model.calibration import Calibration
from fenlei.model.parts import Parts
from fenlei.model.scorer import as_batch
from fenlei.progress import Progress, quiet
from fenlei.records import Document
from fenlei.rules.ruleset import RuleSet
from fenlei.rules.syntax import literals
from fenlei.text.scanning import scan
from fenlei.training.calibration import calibrate, refined
from fenlei.training.classic import fit_classic
from fenlei.training.classic_options import Choice
from fenlei.training.encoded import fit_with_encoder
from fenlei.training.fitted import Fitted, widened
from fenlei.training.hints import weigh_hints
from fenlei.training.knowledge import Example, Knowledge, gather
from fenlei.training.learner import fit_linear
from fenlei.training.parameters import Parameters
from fenlei.training.report import Learning, starved_message
from fenlei.training.settings import Settings, named_categories
from fenlei.training.starvation import starved_categories

_KEYWORDS_SHOWN = 10
_TUNED = Parameters()


@dataclass(frozen=True)
class Trained:
    model: Model
    facts: Mapping[str, Any]  # about the method, worth showing
    learning: Learning


def train(
    examples: Iterable[Example] = (),
    *,
    rules: str = "",
    pool: Iterable[str | Document] = (),
    categories: Iterable[str] | Mapping[str, str] = (),
    method: str = "linear",
    options: Mapping[str, object] | None = None,
    multi_label: bool | None = None,
    other: bool = False,
    encoder: str | None = None,
    keep_encoder: bool = False,
    seed: int = 0,
    progress: Progress = quiet,
) -> Model:
    """Train on any mix of examples, rules and a pool of unlabelled texts.

    Examples are Documents or (text, label or labels) pairs. The model depends on the knowledge and
    the seed, not on the order of the rows.

    >>> model = train([("球队赢得比赛", "体育"), ("股票市场上涨", "财经")])
    >>> model.classify(["股票大涨"])[0].labels
    ['财经']
    """
    settings = Settings(
        method=method,
        options={key: str(value) for key, value in (options or {}).items()},
        multi_label=multi_label,
        other=other,
        categories=named_categories(categories),
        encoder=encoder,
        keep_encoder=keep_encoder,
        seed=seed,
    )
    trained = learn(gather(examples, rules or "", pool, settings), settings, progress)
    if trained.learning.starved:
        warn(starved_message(trained.learning.starved))
    return trained.model


def learn(
    knowledge: Knowledge,
    settings: Settings,
    progress: Progress = quiet,
    cache: VectorCache | None = None,
    parameters: Parameters = _TUNED,
) -> Trained:
    choice = Choice.parse(settings.method, settings.options)
    _report_absent_keywords(knowledge)
    # BLAS adds in an order that depends on its threads.
    with threadpool_limits(1):
        if choice.is_default and (settings.encoder or settings.keep_encoder):
            vectors = cache or MemoryCache()
            fitted = fit_with_encoder(knowledge, settings, parameters, progress, vectors)
        elif choice.is_default:
            fitted = fit_linear(knowledge, settings, parameters, progress)
        else:
            fitted = fit_classic(knowledge, settings, choice, progress)
        rules, calibration = _tune(knowledge, fitted, settings)
    parts = Parts(
        knowledge.categories,
        choice.name,
        knowledge.folding,
        fitted.scorer,
        rules,
        calibration,
        ignores_stray_characters=knowledge.multi_label,
    )
    model = Model(parts)
    # A kept encoder would have to embed the pool again.
    pool = knowledge.pool if choice.is_default and not settings.keep_encoder else []
    starved = starved_categories(model, knowledge, pool, fitted.held_out)
    return Trained(model, fitted.facts, replace(fitted.learning, starved=starved))


def _tune(knowledge: Knowledge, fitted: Fitted, settings: Settings) -> tuple[RuleSet, Calibration]:
    """Weigh the hints and calibrate, both on the held-out examples."""
    rows, margins = fitted.held_out.rows, fitted.held_out.margins.copy()
    targets = widened(knowledge.targets[rows], len(knowledge.categories), margins.shape[1])
    always_labelled = len(knowledge.examples) > 0 and bool(knowledge.targets.any(axis=1).all())
    task = (targets, knowledge.multi_label, fitted.scale, always_labelled and not settings.other)
    rules, calibration = knowledge.ruleset, calibrate(margins, *task)
    if knowledge.rules:
        found = scan(as_batch([knowledge.examples[row] for row in rows]), rules.keywords)
        effects = rules.effects(found.hits)
        rules = weigh_hints(
            rules, effects, found.lengths, margins, targets, calibration, fitted.hint_weight
        )
        rules.add_bonuses(margins, effects, found.lengths)
        calibration = calibrate(margins, *task)
    # Without a pool, only the examples can say how common none is.
    shifts_none = margins.shape[1] > len(knowledge.categories) and not knowledge.pool
    return rules, refined(calibration, margins, targets, shifts_none)


def _report_absent_keywords(knowledge: Knowledge) -> None:
    if not (knowledge.rules and knowledge.pool):
        return
    keywords = knowledge.ruleset.keywords
    texts = [document.content for document in knowledge.examples + knowledge.pool]
    present = {keywords.folded[k] for k in np.unique(scan(as_batch(texts), keywords).hits[:, 1])}
    absent = [
        f"{keyword} (line {rule.line})"
        for rule in knowledge.rules
        for keyword in dict(literals(rule.condition))
        if knowledge.folding.fold(keyword) not in present
    ]
    if absent:
        more = f" and {len(absent) - _KEYWORDS_SHOWN} more" * (len(absent) > _KEYWORDS_SHOWN)
        warn(
            f"No pool document or example holds {', '.join(absent[:_KEYWORDS_SHOWN])}{more}. "
            "Those keywords still count, but check their spelling."
        )
