"""The default method from end to end, in four stages: features, teachers, soft labels, one fit."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse

import numpy as np

from fenlei.arrays import Floats, shares_of_one
from fenlei.model.linear_scorer import LinearScorer
from fenlei.pretrained.vectors import VectorTable, load_vectors
from fenlei.progress import Progress
from fenlei.text.packing import spell
from fenlei.text.weights import TermWeights
from fenlei.training.calibration import FEWEST_HELD_OUT
from fenlei.training.dataset import build_dataset
from fenlei.training.fitted import Fitted, HeldOut
from fenlei.training.knowledge import Knowledge
from fenlei.training.levels import confine
from fenlei.training.linear import SCALE, as_scorer
from fenlei.training.mixing import Mixer
from fenlei.training.parameters import Parameters
from fenlei.training.pool.labelling import Labeller, SoftLabels
from fenlei.training.pool.sampling import sampled
from fenlei.training.report import Contribution, Learning
from fenlei.training.settings import Settings
from fenlei.training.teachers import Teacher
from fenlei.training.teachers.panel import teachers_of, weigh_teachers
from fenlei.training.teachers.rules import find_keyword_hits
from fenlei.training.validation import Validation
from fenlei.training.views import Views

_CODE = re.compile(r"[A-Za-z_ -]*[\d.]+")  # such as 0, C07 or class_3


def fit_linear(
    knowledge: Knowledge,
    settings: Settings,
    parameters: Parameters,
    progress: Progress,
    outside: Sequence[Teacher] = (),
) -> Fitted:
    """`outside` are further teachers, of the examples and the pool of `sampled(knowledge)`."""
    knowledge = sampled(knowledge)
    table = _vector_table(knowledge, settings, progress)
    if not (table or outside or _has_texts(knowledge, settings, parameters)):
        return _rules_alone(knowledge, parameters)
    settings = replace(settings, other=settings.other or _shows_other(knowledge, settings))

    # 1. Features. The table knows the words of every category's name, unless that is a mere code.
    worded = filterfalse(_CODE.fullmatch, knowledge.categories if table else ())
    names = {**dict.fromkeys(worded, ""), **settings.categories}
    dataset = build_dataset(knowledge, names, parameters, progress, table)
    validation = Validation.of(dataset, settings.seed)

    # 2. Each teacher's scores, and its weight.
    hits, views = find_keyword_hits(knowledge), Views(dataset)
    confine(knowledge, hits)
    teachers = [*outside, *teachers_of(dataset, views, hits, settings, parameters)]
    weights, sources = weigh_teachers(dataset, teachers, validation.fair_folds, parameters)

    # 3. Soft labels for the pool.
    mixer = Mixer.of(dataset, weights, settings, parameters)
    if mixer.leaves_out_pool():
        return _without_pool(mixer, progress)
    labeller = Labeller(dataset, views, hits, teachers, weights, settings, parameters)
    labels = labeller.label(np.arange(dataset.examples), dataset.documents, progress)

    # 4. Several fits, which held-out examples mix into one.
    ensemble = mixer.ensemble(validation.spared, labels)
    margins = validation.margins(mixer, labeller, ensemble, progress)
    fair = knowledge.uncorrected[validation.rows] & bool(validation.fair_folds)
    shares, added = mixer.stacked(validation.rows[fair], margins[:, :, fair], labels)
    if mixer.leaves_out_pool(shares):
        return _without_pool(mixer, progress)
    biases = mixer.biases(ensemble.width)
    scorer = as_scorer(dataset, ensemble, shares, biases, progress)

    hints: Floats | float = SCALE
    if labels and not mixer.has_topics:  # a topic may have a part of a category, keywords and all
        hints = _hint_weights(knowledge, labels, hits.votes(), parameters)
    facts: dict[str, object] = {"terms": len(scorer.weights.hashes)}
    if table:
        facts["vectors"] = table.name
    if mixer.has_topics:
        facts["hidden_topics"] = scorer.width - len(knowledge.categories)
    checked = int(fair.sum())
    checked *= checked >= FEWEST_HELD_OUT  # figures on very few examples are not worth showing
    return Fitted(
        scorer,
        HeldOut(validation.rows, np.tensordot(shares, margins, 2) + biases),
        SCALE,
        hints,
        facts,
        Learning(checked, (*sources, *added)),
        held_out_pool=validation.of_pool(mixer, labels, shares, scorer),
    )


def _without_pool(mixer: Mixer, progress: Progress) -> Fitted:
    """From the start, since even a pool with no share would shape the terms' scales."""
    alone = replace(mixer.dataset.knowledge, pool=[], machine_labels={})
    fitted = fit_linear(alone, mixer.settings, mixer.parameters, progress)
    sources = (*fitted.learning.sources, Contribution(mixer.pool_kind, 0))
    return replace(fitted, learning=replace(fitted.learning, sources=sources))


def _vector_table(
    knowledge: Knowledge, settings: Settings, progress: Progress
) -> VectorTable | None:
    if not settings.vectors:
        return None
    table = load_vectors(settings.vectors, knowledge.sample(settings), progress)
    # With one category's rules alone, there is nothing to tell its words from.
    return table if len(knowledge.categories) > 1 or knowledge.examples or knowledge.pool else None


def _has_texts(knowledge: Knowledge, settings: Settings, parameters: Parameters) -> bool:
    """To learn terms from: labelled ones, a pool, a description, or a name that has no rule."""
    labelled = knowledge.examples or knowledge.machine_labels or knowledge.coarse
    described = (text or n not in knowledge.keywords for n, text in settings.categories.items())
    enough = len(knowledge.pool) >= parameters.least_pool * len(knowledge.categories)
    return bool(labelled or enough or any(described))


def _rules_alone(knowledge: Knowledge, parameters: Parameters) -> Fitted:
    """A text that no rule matches is none."""
    width = len(knowledge.categories)
    width += width == 1 and not knowledge.multi_label  # or a lone category would be certain
    biases = np.zeros(width, np.float32)
    scorer = LinearScorer(knowledge.folding, TermWeights.empty(width), biases, spell([]))
    learning = Learning(0, (Contribution("rules", 1),))
    return Fitted(scorer, HeldOut.empty(width), SCALE, SCALE, learning=learning)


def _shows_other(knowledge: Knowledge, settings: Settings) -> bool:
    """Answers of none show foreign subjects, until examples are enough to learn them from."""
    named = sum(bool(example.labels) for example in knowledge.examples)
    told = bool(knowledge.rules or settings.categories) and not knowledge.machine_labels
    few = named < min(FEWEST_HELD_OUT, len(knowledge.examples))
    return few and told and bool(knowledge.pool) and not knowledge.multi_label


def _hint_weights(
    knowledge: Knowledge, labels: SoftLabels, votes: Floats, parameters: Parameters
) -> Floats:
    """A category that has few examples, and few documents in the pool, must live on its rules.

    But strong rules would draw documents from the categories that have none to answer with,
    and keywords that mostly stand beside more of another category's are probably common words.
    """
    categories = len(knowledge.categories)
    documents = labels.targets[:, :categories].sum(axis=0)
    examples = knowledge.targets[knowledge.uncorrected, :categories].sum(axis=0)
    alone = ((shares_of_one(votes) ** 2).sum(axis=0) + 1) / ((votes > 0).sum(axis=0) + 1)
    lone = parameters.lone_hint_weight * alone**0.25 * (len(knowledge.keywords) / categories) ** 4
    return np.asarray(1 + lone / (1 + documents / 45) / (1 + examples), np.float32)
