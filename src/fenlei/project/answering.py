"""The model as a project stands: the one last trained, under the changes made since."""

import json
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np

from fenlei.errors import StorageError
from fenlei.messages import Message
from fenlei.model import Model
from fenlei.model.corrections import Corrections
from fenlei.model.fingerprints import fingerprints, joined
from fenlei.model.model import model_from_bytes, parts_of
from fenlei.model.parts import Parts
from fenlei.project.contents import CORRECTION, EXAMPLE, FALL_BACK, MODEL, RENAMES, Draft
from fenlei.project.store import Transaction, transaction
from fenlei.records import Document
from fenlei.training.report import Learning
from fenlei.tree import Tree

_SETTLED_SECONDS = 3  # file times can be as coarse as 2 seconds
_TEXTS_AT_ONCE = 1000
LEARNING = "learning"  # among a record's facts, since earlier releases refuse a further field


@dataclass(frozen=True)
class ModelRecord:
    """`key` names the stored model; `knowledge` is the digest of what it was trained from."""

    key: str
    knowledge: str
    release: str
    categories: Sequence[str]
    facts: Mapping[str, Any]
    review_below: float
    trust: Mapping[str, Any] | None

    @classmethod
    def read(cls, draft: Draft) -> Self | None:
        record = draft.get(MODEL)
        return cls(**record) if record else None

    def names(self, draft: Draft) -> dict[str, str]:
        """Each trained category's present name."""
        return present_names(self.categories, draft)

    @property
    def method_facts(self) -> dict[str, Any]:
        return {name: fact for name, fact in self.facts.items() if name != LEARNING}

    def learning(self, draft: Draft) -> Learning:
        """Under today's names. A merged category is starved only if all of its parts were."""
        if LEARNING not in self.facts:
            return Learning()
        learning, names = Learning.from_dict(self.facts[LEARNING]), self.names(draft)
        others = {new for old, new in names.items() if old not in learning.starved}
        starved = dict.fromkeys(names[old] for old in learning.starved)
        return replace(learning, starved=tuple(name for name in starved if name not in others))


def present_names(categories: Iterable[str], draft: Draft) -> dict[str, str]:
    """What each of these is called after the renames and merges since training."""
    names = {category: category for category in categories}
    for old, new in draft.get(RENAMES, default=()):
        names = {first: new if name == old else name for first, name in names.items()}
    return names


def tree_over(draft: Draft, names: Iterable[str]) -> Tree:
    """The project's taxonomy, with these names too if it has one or its labels are paths."""
    settings = draft.settings
    tree = Tree.of(settings.taxonomy, settings.path_separator)
    return tree.grown(names) if tree.parents or tree.separator else tree


class Answering:
    """Keeps a project's model, and looks at the file no more than it must."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._settled: tuple[object, Model] | None = None
        self._current: tuple[object, Model] | None = None
        self._trained: tuple[str, Parts] | None = None
        self._prints, self._places = joined([]), dict[bytes, int]()  # of the latest corrections

    def model(self) -> Model:
        stamp, settled = file_stamp(self._path), self._settled
        if stamp and settled and settled[0] == stamp:
            return settled[1]
        with transaction(self._path) as project:
            model = self.within(project)
        if model is None:
            raise StorageError(Message("project.no_model", path=self._path))
        self._settled = (stamp, model)
        return model

    def within(self, project: Transaction) -> Model | None:
        """The model in this view of the project, if it has one."""
        version = (project.log(project.head() - 1), project.fact(MODEL))
        with self._lock:
            if self._current is None or self._current[0] != version:
                record = ModelRecord.read(Draft(project))
                if record is None:
                    return None
                self._current = (version, self._assembled(project, record))
            return self._current[1]

    def _assembled(self, project: Transaction, record: ModelRecord) -> Model:
        if self._trained is None or self._trained[0] != record.key:
            data = project.model(bytes.fromhex(record.key)) or b""
            self._trained = (record.key, parts_of(model_from_bytes(data, str(self._path))))
            self._prints, self._places = joined([]), {}
        parts, draft = self._trained[1], Draft(project)
        names = {old: new for old, new in record.names(draft).items() if old != new}
        if names:
            from fenlei.project.rule_text import renamed_rules

            texts = [renamed_rules(text, names) for text in parts.rules.texts]
            parts = replace(parts, rules=replace(parts.rules, texts=texts))
        parts = replace(parts, renames=names, corrections=self._corrections(project, parts))
        taught = (n for own in (parts.corrections.labels if parts.corrections else ()) for n in own)
        tree = tree_over(draft, [*map(parts.present_name, parts.categories), *taught])
        cut = record.review_below
        fall_back = cut if draft.get(FALL_BACK) and cut <= 1 else 0.0
        return Model(replace(parts, review_below=cut, tree=tree, fall_back=fall_back))

    def _corrections(self, project: Transaction, parts: Parts) -> Corrections | None:
        taught = project.facts(CORRECTION)
        keys = sorted(taught, key=lambda key: (int(taught[key]), key))
        new = [key for key in keys if key not in self._places]
        known = [self._prints]
        for start in range(0, len(new), _TEXTS_AT_ONCE):
            texts = list(map(project.text, new[start : start + _TEXTS_AT_ONCE]))
            known.append(fingerprints(texts, parts.folding, compiled=len(new) > _TEXTS_AT_ONCE))
        places = self._places | dict(zip(new, count(len(self._places)), strict=False))
        self._prints = joined(known).taken(np.array([places[key] for key in keys], np.int64))
        self._places = dict(zip(keys, count(), strict=False))
        labels = [_first_labels(project.fact(EXAMPLE, key) or "") for key in keys]
        return Corrections(labels, self._prints) if keys else None


def file_stamp(path: Path) -> object:
    """None while the file is so fresh that a further change might leave its time as it is."""
    with suppress(OSError):
        file = path.stat()
        if time.time() - file.st_ctime > _SETTLED_SECONDS:
            return file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns
    return None


def _first_labels(example: str) -> tuple[str, ...]:
    return tuple(json.loads(example)["labels"][0])


def uncorrected(model: Model, review_below: float | None = None) -> Model:
    """`model` without its corrections and, if one is given, with another cut."""
    parts = parts_of(model)
    if review_below is not None:
        parts = replace(parts, review_below=review_below, fall_back=0.0)
    return Model(replace(parts, corrections=None))


def as_trained(model: Model, examples: Iterable[Document]) -> tuple[Model, list[Document]]:
    """`model` with a category for each of its columns, and the `examples` of leaves by those."""
    parts = parts_of(model)
    olds: dict[str, list[str]] = {}
    for category in parts.categories:
        olds.setdefault(parts.present_name(category), []).append(category)
    return Model(replace(parts, renames={}, corrections=None)), [
        replace(example, labels=tuple(o for n in example.labels or () for o in olds.get(n, ())))
        for example in examples
        if parts.tree.children.keys().isdisjoint(example.labels or ())
    ]


def has_merges(model: Model) -> bool:
    return len(uncorrected(model).categories) < len(parts_of(model).categories)


def labels_from(model: Model, documents: Iterable[Document]) -> list[tuple[str, ...]]:
    return [tuple(sorted(decision.labels)) for decision in model.classify(documents, top=1)]
