"""What rules do to the answers: by the training that saving them brings, and by no forecast."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fenlei.errors import FenleiError, unwarned
from fenlei.model import Model
from fenlei.model.model import parts_of
from fenlei.progress import quiet
from fenlei.project.current.model import Current, labels_from, uncorrected
from fenlei.project.labels.contents import Contents
from fenlei.project.results import MovedAnswer
from fenlei.records import Document
from fenlei.rules.editing import same_rules, unsaved_rules
from fenlei.rules.ruleset import Targets
from fenlei.rules.syntax import Rule

_MODELS_KEPT = 3


class Trials:
    """Trains a project under other rules, and stores nothing."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._models: dict[str, Model | None] = {}

    def model(self, contents: Contents, rules: str, current: Current | None) -> Model | None:
        """None if the knowledge makes none."""
        from fenlei.project.current.knowledge import train_contents

        contents = replace(contents, edits={})
        if not same_rules(rules, contents.rules):
            contents.set_rules(rules)
        digest = contents.digest()
        if current and current.record.knowledge == digest:
            return uncorrected(current.model, 0)
        with self._lock:
            model = self._models.pop(digest, None)
            with unwarned(), suppress(FenleiError):
                model = model or train_contents(self._path, contents, quiet, retune=False).model
            self._models = dict([*self._models.items(), (digest, model)][-_MODELS_KEPT:])
            return model


def without_rule(model: Model, rule: Rule) -> Model:
    """The rule no longer fires. What was learned from it stays."""
    parts = parts_of(model)
    rules = parts.rules
    own = [n for n, text in enumerate(rules.texts) if not unsaved_rules([rule], text)]
    kept = [number not in own for number in rules.targets.rules.tolist()]
    targets = Targets(*(side[kept] for side in rules.targets))
    return Model(replace(parts, rules=replace(rules, targets=targets)))


def moves(
    before: Model | None, after: Model | None, examples: Sequence[Document]
) -> list[MovedAnswer]:
    """Without a model before, the examples are taken to have been right."""
    if after is None:
        return []
    old = labels_from(before, examples) if before else [each.labels or () for each in examples]
    answers = map(MovedAnswer, examples, old, labels_from(after, examples))
    return [move for move in answers if move.before != move.after]
