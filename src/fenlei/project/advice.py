"""A project's knowledge, handed to what gives advice. Those load late, as they need SciPy."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from fenlei.errors import FenleiError
from fenlei.messages import Message
from fenlei.model import Model
from fenlei.progress import Progress
from fenlei.project.current.model import as_trained, has_merges, uncorrected
from fenlei.project.current.retraining import ModelKeeper
from fenlei.project.editing.rules import checked_rules, warn_of_new_categories, with_paths
from fenlei.project.labels.contents import Contents, stored_documents
from fenlei.project.labels.record import Labels
from fenlei.project.measuring import rule_preview
from fenlei.project.measuring.rule_trial import Trials
from fenlei.project.results import ProjectStatus, RulePreview
from fenlei.project.store.database import transaction
from fenlei.project.store.embeddings import StoredEmbeddings
from fenlei.project.store.facts import IGNORED, POOL, Draft
from fenlei.project.store.schema import EXAMPLE
from fenlei.records import Document, Topic
from fenlei.rules.editing import same_rules, with_rules

if TYPE_CHECKING:
    from fenlei.advice.boilerplate import Boilerplate
    from fenlei.advice.keywords import Suggestion
    from fenlei.advice.suspects import Suspect
    from fenlei.classic.comparing import Comparison
    from fenlei.classic.extraction.rules import Extraction

_ENOUGH_FOR_TOPICS = 100  # pool documents
_LARGE_TOPIC = 0.05  # of the pool


def preview(
    keeper: ModelKeeper, text: str, samples: int, replacing: bool, trials: Trials | None
) -> list[RulePreview]:
    """Without `trials` it trains nothing, and tells only the matches."""
    if trials:
        keeper.try_refresh()
    with transaction(keeper.path) as project:
        text = with_paths(draft := Draft(project), text)
        rules, saved, current = checked_rules(project, text), draft.rules, keeper.within(project)
        warn_of_new_categories(draft, rules)
        examples = stored_documents(project, EXAMPLE, project.keys(EXAMPLE))
        pool = stored_documents(project, POOL, project.unlabelled(POOL, rule_preview.MOST_POOL))
        whole = text if replacing or not rules else with_rules(saved, text)
        trains = trials and rules and examples and not (current and same_rules(whole, saved))
        contents = Contents.read(project) if trains else None
    previews = rule_preview.preview(rules, examples, pool, samples)

    def trained(tried: str) -> Model | None:
        if trials and contents:
            return trials.model(contents, tried, current)
        return uncorrected(current.model, 0) if current else None

    if not (trials and examples):
        return previews
    return list(rule_preview.with_effects(previews, rules, examples, whole, saved, trained))


def suspects(contents: Contents, progress: Progress) -> "list[Suspect]":
    from fenlei.advice.suspects import find_suspects
    from fenlei.project.current.knowledge import knowledge_of

    if not contents.examples:
        return []
    found = find_suspects(knowledge_of(contents), contents.settings, progress)
    return [each for each in found if not Labels.of(contents, each.example.key).is_checked]


def keywords(current: ModelKeeper, count: int) -> "dict[str, list[Suggestion]]":
    from fenlei.advice.keywords import suggest_keywords
    from fenlei.project.current.knowledge import knowledge_of, vectors_for_advice

    contents, model = _with_model(current)
    return suggest_keywords(knowledge_of(contents), model, count, vectors_for_advice(contents))


def topics(current: ModelKeeper) -> list[Topic]:
    from fenlei.advice.topics import find_topics
    from fenlei.project.current.knowledge import vectors_for_advice

    contents, model = _with_model(current)
    examples, ignored = contents.examples, contents.get(IGNORED, default=())
    if model:
        model, examples = as_trained(model, examples)
    seed, table = contents.settings.seed, vectors_for_advice(contents)
    return find_topics(
        contents.pool, model, examples=examples, ignored=ignored, seed=seed, table=table
    )


def is_unchecked_for_topics(status: ProjectStatus) -> bool:
    """Whether nothing but its topics would show that a pool's foreign texts are filed."""
    told = status.settings["other"] or status.none_examples or status.learning.held_out
    return status.has_model and status.pool >= _ENOUGH_FOR_TOPICS and not told


def large_topic(found: Sequence[Topic]) -> Topic | None:
    return next((each for each in found[:1] if each.share >= _LARGE_TOPIC), None)


def comparison(
    path: Path, contents: Contents, methods: Iterable[str], progress: Progress
) -> "Comparison":
    from fenlei.classic.comparing import compare
    from fenlei.project.current.knowledge import knowledge_of

    knowledge = knowledge_of(contents)
    return compare(knowledge, contents.settings, methods, progress, StoredEmbeddings(path))


def extracted_rules(
    path: Path, model: Model, contents: Contents, each: int, progress: Progress
) -> "Extraction":
    from fenlei.classic.extraction.rules import extract_rules
    from fenlei.project.current.knowledge import knowledge_of

    if has_merges(model := uncorrected(model, 0)):
        raise FenleiError(Message("project.merge_not_learned", path=path))
    return extract_rules(model, knowledge_of(contents), each, progress)


def boilerplate(
    current: ModelKeeper, texts: Iterable[str | Document] | None
) -> "list[Boilerplate]":
    """A document's category is its label, or else the model's guess."""
    from fenlei.advice.boilerplate import MOST_TEXTS, find_boilerplate
    from fenlei.advice.sampling import sample_stream

    contents, model = _with_model(current)
    given = chain(contents.examples, contents.pool) if texts is None else texts
    documents = sample_stream(given, MOST_TEXTS)[0]
    unlabelled = [document for document in documents if document.labels is None]
    guesses = iter(model.classify(unlabelled, top=1) if model else ())
    labels = [
        next(guesses).labels if model and each.labels is None else each.labels or ()
        for each in documents
    ]
    whole = [document.content for document in documents]
    return find_boilerplate(whole, labels, contents.settings.ignored_phrases)


def _with_model(current: ModelKeeper) -> tuple[Contents, Model | None]:
    with current.reading_anyway() as (project, model):
        return Contents.read(project), model and uncorrected(model, 0)
