"""A project's contents as the learner takes them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from fenlei.errors import InputError, warn
from fenlei.messages import message_of
from fenlei.model import Model
from fenlei.model.model import parts_of
from fenlei.pretrained.vectors import (
    DEFAULT,
    DEFAULTS,
    VectorTable,
    default_table,
    language_of,
    load_vectors,
)
from fenlei.progress import Progress, quiet
from fenlei.project.labels.audit_sample import passed_over, reserved
from fenlei.project.labels.contents import Contents
from fenlei.project.labels.weights import as_labels, draw_weights
from fenlei.project.store.embeddings import StoredEmbeddings
from fenlei.project.store.facts import ESTIMATED, PRECISION, Draft
from fenlei.project.store.models import ModelRecord
from fenlei.project.store.schema import EXAMPLE, MACHINE
from fenlei.project.store.tunings import StoredTunings
from fenlei.training.columns import check_columns
from fenlei.training.knowledge import Knowledge, gather
from fenlei.training.trainer import Trained, learn


def knowledge_of(contents: Contents) -> Knowledge:
    by_machine, pool, passed = contents.documents(MACHINE), contents.pool, passed_over(contents)
    if spared := passed | reserved(contents):
        by_machine = [each for each in by_machine if each.key not in passed]
        pool = [each for each in pool if each.key not in spared] or pool[-1:]
    knowledge = gather(contents.examples, contents.rules, pool, contents.settings, by_machine)
    examples, drawn = contents.labelled(EXAMPLE).items(), as_labels(draw_weights(contents))
    corrected = {key for key, held in examples if held.is_picked}
    found = {key for key, held in examples if held.stands and held.stands.how == "found"}
    return replace(knowledge, drawn=drawn, corrected=corrected, found=found)


def vectors_for_advice(contents: Contents) -> VectorTable | None:
    return vectors_for(contents, lambda: [document.content for document in contents.pool])


def vectors_for(draft: Draft, texts: Callable[[], Sequence[str]]) -> VectorTable | None:
    """Advice can do without them, so a table that is gone is only a warning."""
    record = ModelRecord.read(draft)
    name = draft.settings.vectors and (record.facts.get("vectors") if record else None)
    name = name or draft.settings.vectors
    if name == DEFAULT:  # a pool alone was never trained on, and its topics gain from a table too
        language = None if record else language_of(texts())
        name = default_table(language, quiet) if language and language in DEFAULTS else None
    if not name:
        return None
    try:
        return load_vectors(name, texts() if name == "auto" else [])
    except InputError as error:
        warn(message_of(error))
        return None


def train_contents(path: Path, contents: Contents, progress: Progress, retune: bool) -> Trained:
    """With `retune`, an earlier tuning serves only if nothing has changed since."""
    knowledge, settings = knowledge_of(contents), contents.settings
    check_columns(knowledge, settings.evidence_columns)
    tunings = StoredTunings(path, retune) if settings.fine_tune else None
    trained = learn(knowledge, settings, progress, StoredEmbeddings(path), tunings=tunings)
    target = contents.get(PRECISION) if contents.get(ESTIMATED) else None
    parts = replace(parts_of(trained.model), estimated_precision=target)
    return replace(trained, model=Model(parts))
