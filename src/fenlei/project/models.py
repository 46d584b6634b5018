"""The models that a project keeps, and what each was trained on."""

import hashlib
import json

from fenlei.project.contents import DAY, MODEL, Contents
from fenlei.project.store import Transaction

MODELS_KEPT = 4
"""The present model and those last used before it. An older one is trained again if needed."""


def model_key(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def recorded_key(record: str) -> bytes:
    return bytes.fromhex(json.loads(record)["key"])


def drop_old_models(project: Transaction) -> None:
    keys = dict.fromkeys(recorded_key(record) for _, record in project.versions(MODEL))
    project.keep_models(list(keys)[:MODELS_KEPT])


def contents_at_training(project: Transaction, record: str) -> Contents:
    """The project as the training that made `record` left it."""
    contents = Contents.read(project)
    contents.edits = project.before(training_change(project, record) + 1, project.head())
    edits = contents.edits.items()
    keys = {key for (kind, key), value in edits if key and kind != DAY and value is not None}
    contents.texts |= {key: project.text(key) for key in keys - contents.texts.keys()}
    return contents


def training_change(project: Transaction, record: str) -> int:
    return min(number for number, value in project.versions(MODEL) if value == record)
