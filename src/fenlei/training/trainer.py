"""Training from end to end, whatever the method."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
from threadpoolctl import threadpool_limits

from fenlei.errors import warn
from fenlei.messages import Message, some
from fenlei.model import Model
from fenlei.model.calibration import Calibration
from fenlei.model.ignoring import IgnoredPhrases
from fenlei.model.model import parts_of
from fenlei.model.parts import Parts
from fenlei.model.scorer import as_batch
from fenlei.pretrained.encoder import EmbeddingCache, MemoryCache
from fenlei.progress import Progress, quiet
from fenlei.readers.rule_files import as_rules
from fenlei.records import NO_COLUMNS, Document
from fenlei.rules.ruleset import RuleSet
from fenlei.rules.syntax import ColumnTest, literals
from fenlei.text.column_values import distinct_columns
from fenlei.text.terms import Batch
from fenlei.training.calibration import calibrate, refined
from fenlei.training.columns import check_columns, weigh_columns
from fenlei.training.default_vectors import with_default_vectors
from fenlei.training.encoder.distilling import fit_distilled
from fenlei.training.encoder.fitting import fit_with_encoder
from fenlei.training.encoder.tuning import Tuning, Tunings, tuning_for, would_gain
from fenlei.training.fitted import Fitted, HeldOut, widened
from fenlei.training.hints import weigh_hints
from fenlei.training.ignoring import without_phrases, without_secrets
from fenlei.training.knowledge import (
    Example,
    Knowledge,
    checked_examples,
    gather,
    pool_texts,
    split_unlabelled,
)
from fenlei.training.label_checks import sound_labels
from fenlei.training.learner import fit_linear
from fenlei.training.parameters import Parameters
from fenlei.training.profiling import profile_of
from fenlei.training.report import Learning, log_missing_vectors, starved_message
from fenlei.training.settings import NEW_SETTINGS, Changes, Settings
from fenlei.training.starvation import starved_categories
from fenlei.training.taxonomy import described_leaves, warn_of_unlisted, with_levels
from fenlei.training.unseen import Unseen, unseen_examples, unseen_pool
from fenlei.tree import Tree

_USUAL_CUT = -0.3  # about what held-out examples choose for a model of many labelled texts
# A few examples of each category, and as many, say nothing of how common the hard ones are.
_FEWEST_TO_VOUCH = 10
_TUNED = Parameters()


@dataclass(frozen=True)
class Trained:
    model: Model
    facts: Mapping[str, Any]  # about the method, worth showing
    learning: Learning
    examples: Unseen
    pool: Unseen
    tuning: Tuning | None = None


def train(
    examples: Iterable[Example] = (),
    *,
    rules: str = "",
    pool: Iterable[str | Document] = (),
    machine_labels: Iterable[Example] = (),
    progress: Progress = quiet,
    **settings: Unpack[Changes],
) -> Model:
    """Train on any mix of examples, rules and a pool of unlabelled texts.

    Examples are Documents, (text, label or labels) pairs or a data frame, and so are
    `machine_labels`, which may be wrong. An example without a label joins the pool. Word vectors
    are used where they help, unless `vectors` is empty. The model depends on the knowledge and the
    seed, not on the order of the rows.

    >>> model = train([("球队赢得比赛", "体育"), ("股票市场上涨", "财经")])
    >>> model.classify(["股票大涨"])[0].labels
    ['财经']
    """
    chosen = NEW_SETTINGS.changed(**settings)
    given, unlabelled = split_unlabelled(examples)
    people, by_machine = checked_examples(given), checked_examples(machine_labels, True)
    known = NO_COLUMNS.after([*by_machine, *unlabelled, *people])
    pool = [*unlabelled, *pool_texts(pool, known)]
    known = known.before(NO_COLUMNS.after(each for each in pool if isinstance(each, Document)))
    chosen, placed = with_levels(chosen, [*people, *by_machine])
    tree = Tree.of(chosen.taxonomy, chosen.path_separator)
    examples, machine_labels = (
        sound_labels(list(map(placed, own)), chosen.categories, tree, expects_none=chosen.other)
        for own in (people, by_machine)
    )
    names = {*chosen.categories, *(name for each in examples for name in each.labels or ())}
    knowledge = gather(examples, as_rules(rules or "", names), pool, chosen, machine_labels)
    check_columns(knowledge, chosen.evidence_columns)
    trained = learn(knowledge, chosen, progress)
    log_missing_vectors(trained.learning)
    warn_of_unlisted(trained.model.categories, chosen)
    if trained.learning.starved:
        warn(starved_message(trained.learning.starved))
    return Model(replace(parts_of(trained.model), known_columns=known))


def learn(
    knowledge: Knowledge,
    settings: Settings,
    progress: Progress = quiet,
    cache: EmbeddingCache | None = None,
    parameters: Parameters = _TUNED,
    tunings: Tunings | None = None,
) -> Trained:
    phrases = settings.ignored_phrases
    knowledge = without_phrases(knowledge, phrases)
    _report_absent_keywords(knowledge)
    knowledge = without_secrets(knowledge)
    settings, is_default = described_leaves(settings, knowledge.tree), bool(settings.vectors)
    settings, wanted = with_default_vectors(knowledge, settings, progress)
    is_tuned = settings.fine_tune and settings.method == Settings.method
    tuning = tuning_for(knowledge, settings, progress, tunings) if is_tuned else None
    # BLAS adds in an order that depends on its threads.
    with threadpool_limits(1):
        fitted = _fit(knowledge, settings, parameters, progress, cache or MemoryCache(), tuning)
        rules, calibration, held_out = _tune(knowledge, fitted, settings)
    parts = Parts(
        knowledge.categories,
        fitted.method,
        knowledge.folding,
        fitted.scorer,
        rules,
        calibration,
        ignores_stray_characters=knowledge.multi_label or not calibration.calibrated,
        tree=knowledge.tree,
        bindings=knowledge.bindings,
    )
    # Other scorers didn't learn from the pool, or would have to embed it again.
    pool = knowledge.pool if fitted.scorer.kind == "linear" else []
    if knowledge.coarse:  # they are no fair sample
        pool = [document for document in pool if document.key not in knowledge.coarse]
    facts, missing = fitted.facts, wanted if is_default else None
    learning = replace(fitted.learning, wants_vectors=bool(wanted), missing_vectors=missing)
    learning = replace(learning, wants_tuning=would_gain(knowledge, settings, learning))
    if (names := distinct_columns(settings.evidence_columns)) and (knowledge.examples or pool):
        evidence, source, leaks = weigh_columns(knowledge, names, parts, held_out, pool)
        fitted = replace(fitted, held_out=HeldOut(held_out.rows, fitted.held_out.margins - leaks))
        parts, sources = replace(parts, evidence=evidence), (*learning.sources, source)
        checked = len(held_out.rows) if source.after is not None else 0
        learning = replace(learning, sources=sources, held_out=learning.held_out or checked)
        if unused := [name for name in names if name not in (each.name for each in evidence)]:
            facts = {**facts, "columns_left_out": ", ".join(unused)}
    model = Model(parts)
    starved = starved_categories(model, knowledge, pool, fitted.held_out)
    unseen = unseen_examples(knowledge, fitted), unseen_pool(knowledge, fitted)
    ignored = IgnoredPhrases(phrases, knowledge.folding) if phrases else None
    model = Model(replace(parts, profile=profile_of(model, knowledge, *unseen), ignored=ignored))
    return Trained(model, facts, replace(learning, starved=starved), *unseen, tuning)


def _fit(
    knowledge: Knowledge,
    settings: Settings,
    parameters: Parameters,
    progress: Progress,
    cache: EmbeddingCache,
    tuning: Tuning | None,
) -> Fitted:
    if settings.method != Settings.method or settings.options:
        from fenlei.classic.fitting import fit_classic

        if fitted := fit_classic(knowledge, settings, progress):
            return fitted
    if tuning:
        return fit_distilled(knowledge, settings, parameters, progress, tuning)
    if settings.uses_encoder:
        return fit_with_encoder(knowledge, settings, parameters, progress, cache)
    return fit_linear(knowledge, settings, parameters, progress)


def _tune(
    knowledge: Knowledge, fitted: Fitted, settings: Settings
) -> tuple[RuleSet, Calibration, HeldOut]:
    """Weigh the hints and calibrate on the held-out examples, and give their margins with hints."""
    rows, margins = fitted.held_out.rows, fitted.held_out.margins.copy()
    targets = widened(knowledge.targets[rows], len(knowledge.categories), margins.shape[1])
    labelled = [*knowledge.examples, *knowledge.machine_labels.values()]
    always_labelled = bool(labelled) and all(each.labels for each in labelled)
    task = (targets, knowledge.multi_label, fitted.scale, always_labelled and not settings.other)
    weights = np.array([knowledge.drawn.get(knowledge.examples[row].key, 1.0) for row in rows])
    has_topics = margins.shape[1] > len(knowledge.categories) + 1

    def calibrated() -> Calibration:
        """Uncertain examples flatten the scale, and the topics together outvote every category."""
        found = calibrate(margins, *task, weights)
        is_flat = has_topics and found.scale < fitted.scale
        return replace(found, scale=fitted.scale, calibrated=False) if is_flat else found

    rules, calibration = knowledge.ruleset, calibrated()
    if knowledge.rules:
        hits, lengths = rules.scan(as_batch([knowledge.examples[row] for row in rows]))
        effects = rules.effects(hits)
        rules = weigh_hints(
            rules, effects, lengths, margins, targets, calibration, fitted.hint_weight
        )
        rules.add_bonuses(margins, effects, lengths)
        calibration = calibrated()
    if knowledge.machine_labels and knowledge.multi_label and not calibration.calibrated:
        calibration = replace(calibration, cut=_USUAL_CUT)
    if fitted.cut is not None:
        calibration = replace(calibration, cut=fitted.cut)
    # Without a pool, only the examples can say how common none is.
    shifts_none = margins.shape[1] > len(knowledge.categories) and not fitted.learning.uses_pool
    calibration = refined(calibration, margins, targets, shifts_none, weights)
    counts = knowledge.targets.sum(axis=0)
    if not knowledge.multi_label and counts.var() < 1 and counts.max() < _FEWEST_TO_VOUCH:
        calibration = replace(calibration, calibrated=False)
    return rules, calibration, HeldOut(rows, margins)


def _report_absent_keywords(knowledge: Knowledge) -> None:
    if not (knowledge.rules and knowledge.pool):
        return
    rules, documents = knowledge.ruleset, knowledge.examples + knowledge.pool
    batch = Batch([document.content for document in documents], 1, documents)
    numbered = [*rules.keywords.folded, *rules.tests]
    present = {numbered[number] for number in np.unique(rules.scan(batch)[0][:, 1])}
    absent = [
        Message("training.keyword_on_line", keyword=keyword.replace("\n", " = "), line=rule.line)
        if rule.line
        else Message("taxonomy.keyword_of", keyword=keyword)
        for rule in knowledge.rules
        for keyword in dict(literals(rule.condition))
        if (keyword if isinstance(keyword, ColumnTest) else knowledge.folding.fold(keyword))
        not in present
    ]
    if absent:
        warn(Message("training.absent_keywords", keywords=some(absent)))
