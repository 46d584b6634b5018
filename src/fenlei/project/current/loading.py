"""`fenlei.load`, and what a project or a model file may write over."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fenlei.errors import StorageError
from fenlei.files import PathLike
from fenlei.messages import Message
from fenlei.model import Model
from fenlei.model.file import STAMP_REACH, is_model
from fenlei.model.model import model_from_bytes, parts_of
from fenlei.project.store.database import SQLITE_START, transaction
from fenlei.readers.results import NO_MARK, Run
from fenlei.records import Owner
from fenlei.writers import OverwritePolicy


def is_model_file(path: Path) -> bool:
    """Of a path that `load` takes, whether it is no project."""
    try:
        with transaction(path):
            return False
    except StorageError:
        return True


def load(path: PathLike) -> Model:
    """The model in a model file or a project."""
    # Closing a file drops the locks that SQLite holds on it for this process's other threads, so
    # a project is not opened to see what it is.
    if Path(path).suffix == ".fenlei":
        with suppress(StorageError):
            return _of_project(path)
    try:
        with Path(path).open("rb") as file:
            start = file.read(STAMP_REACH)
            if is_model(start):
                parts = parts_of(model_from_bytes(start + file.read(), str(path)))
                owner = Owner(Path(path).stem, frozenset([parts.mark or NO_MARK]))
                return Model(replace(parts, owner=owner))
    except FileNotFoundError:
        raise StorageError(Message("project.not_found", path=path)) from None
    except OSError as error:
        raise StorageError(Message("project.cant_read", path=path, cause=error.strerror)) from error
    if start and not start.startswith(SQLITE_START):
        raise StorageError(Message("project.not_ours", path=path))
    return _of_project(path)


def _of_project(path: PathLike) -> Model:
    from fenlei.project.current.retraining import ModelKeeper  # which a model file does without

    return ModelKeeper(Path(path)).model()


def overwrite_policy(
    path: Path, model: Model, inputs: Sequence[PathLike], overwrite: bool
) -> OverwritePolicy:
    """A model file has been taught a correction if it gives that answer."""

    def untaught(edits: list[Run]) -> list[Run]:
        if not is_model_file(path):
            from fenlei.project.labels.sheets import untaught

            return untaught(path, edits)
        answers = model.classify([edit.document for edit in edits], top=1)
        pairs = zip(edits, answers, strict=True)
        return [edit for edit, own in pairs if own.error or {*edit.labels} != {*own.labels}]

    return OverwritePolicy([path, *inputs], overwrite, model.categories, untaught)
