"""The project or exported model behind the routes."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar, cast

from starlette.exceptions import HTTPException

from fenlei.errors import FenleiError, StorageError, unwarned
from fenlei.files import file_stamp
from fenlei.messages import Message
from fenlei.model import Model
from fenlei.model.fingerprints import fingerprints
from fenlei.pretrained.language_model import LanguageModel
from fenlei.progress import Progress, quiet
from fenlei.project import Project, advice, load
from fenlei.project.current.freshness import last_settled
from fenlei.project.current.retraining import ModelKeeper
from fenlei.project.llm.cascade import Cascade
from fenlei.project.llm.prompting import instructions_of
from fenlei.project.results import RulePreview
from fenlei.project.search.finding import Found, Query
from fenlei.project.store.database import SQLITE_START, transaction
from fenlei.rules.ruleset import RuleSet
from fenlei.server import notices
from fenlei.server.asker import Asker, StoppableModel
from fenlei.server.training import Trainer
from fenlei.text.compiling import prefer_kernels
from fenlei.text.folding import Folding
from fenlei.text.scanning import scan
from fenlei.text.terms import Batch

_Result = TypeVar("_Result")
_WARM_UP = ["预热 warm"]
_POLL_SECONDS, _REVIEW_SECONDS = 0.1, 2


class _ServedKeeper(ModelKeeper):
    def __init__(self, path: Path, trainer: Trainer) -> None:
        super().__init__(path)
        self._trainer, self._behind = trainer, threading.Thread()

    def refresh(self, progress: Progress = quiet) -> None:
        """A training that is under way will give the model sooner."""
        while self._trainer.run.state == "running" and self.is_outdated():
            time.sleep(_POLL_SECONDS)
        super().refresh(progress)

    def refresh_for_review(self) -> None:
        """One person's change must not hold up a team for a whole training."""
        if not self._behind.is_alive():
            behind = threading.Thread(target=self._refresh_unseen, daemon=True)
            behind.start()
            self._behind = behind
            behind.join(_REVIEW_SECONDS)

    def _refresh_unseen(self) -> None:
        with unwarned():
            self.try_refresh()


class _Project(Project):
    def __init__(self, path: Path, trainer: Trainer) -> None:
        self._trainer = trainer
        super().__init__(path)

    def _new_keeper(self) -> ModelKeeper:
        return _ServedKeeper(self.path, self._trainer)

    def search(self, query: Query) -> Found:
        return self._find(query)

    def matches(self, rules: str, samples: int, replacing: bool) -> list[RulePreview]:
        """As `preview`, without what takes a training."""
        return advice.preview(self._keeper, rules, samples, replacing, None)


class Served:
    """Follows the file, so that what other programs change in it shows at the next request."""

    def __init__(self, path: Path, language_model: LanguageModel | None = None) -> None:
        self.path, self._language_model = path, language_model
        self.read_only = not _is_project(path)
        self.trainer = Trainer()
        self._project = None if self.read_only else _Project(path, self.trainer)
        self.asker = Asker(self.trainer)
        self.is_local = False  # only this machine can reach it, so a request may name its files
        self._settled: tuple[object, Model] | None = None
        self._writing = threading.Lock()
        self._derived: dict[str, tuple[object, object]] = {}
        self._deriving: dict[str, threading.Lock] = {}
        if self._project is None:
            self.model()
        elif not path.exists():
            self._project.add()  # makes the file

    @property
    def project(self) -> _Project:
        if self._project is None:
            raise HTTPException(403, Message("server.read_only", name=self.path.name))
        return self._project

    def model(self) -> Model:
        """It may wait for the file, so call it from a thread."""
        if model := self.model_at_hand():
            return model
        stamp = file_stamp(self.path)
        try:
            model = self._project.model if self._project else load(self.path)
        except StorageError:
            if self._project and not self._project.status().has_model:
                raise HTTPException(409, Message("server.no_model")) from None
            raise
        self._settled = (stamp, model)
        return model

    def model_at_hand(self) -> Model | None:
        """The model, if the file is certainly as it was when that was read. It never waits."""
        settled = self._settled
        return (
            settled[1] if settled and settled[0] and settled[0] == file_stamp(self.path) else None
        )

    def derived(self, name: str, work: Callable[[], _Result]) -> _Result:
        """Work that takes long is done once for all pages, until more than answers have changed."""
        with self._deriving.setdefault(name, threading.Lock()):
            with transaction(self.project.path) as project:
                stamp = project.entry(last_settled(project))
            if name not in self._derived or self._derived[name][0] != stamp:
                with notices.collected():  # training has given the same warnings
                    self._derived[name] = (stamp, work())
            return cast(_Result, self._derived[name][1])

    def language_model(self) -> StoppableModel:
        """The one given at the start; a copy, so that each piece of work counts its own tokens."""
        if self._language_model is None:
            raise HTTPException(409, Message("asking.none_given"))
        return StoppableModel(self._language_model)

    def cascade(self, below: float, max_questions: int, dry_run: bool = False) -> Cascade:
        asked = self.language_model()
        return Cascade(self.path, asked, below=below, max_questions=max_questions, dry_run=dry_run)

    def about_language_model(self) -> dict[str, str] | None:
        if (given := self._language_model) is None:
            return None
        instructions = "" if self.read_only else instructions_of(self.path)
        return {"url": given.url, "name": given.name, "instructions": instructions}

    @contextmanager
    def changing(self) -> Iterator[tuple[Project, list[str]]]:
        """Gives the project and a list for warnings. Writers queue here: SQLite's would poll."""
        project = self.project
        with self._writing, notices.collected() as warnings:
            yield project, warnings

    def warm_up(self) -> None:
        """Load the kernels and the review queue now, lest some request pay for them."""
        folding = Folding.default()
        prefer_kernels()
        scan(Batch(_WARM_UP), RuleSet.compile([], (), folding).keywords)
        fingerprints(_WARM_UP, folding, compiled=True)
        with suppress(HTTPException, FenleiError):  # no model yet
            self.model().classify(_WARM_UP, why=True)
        if self._project:
            self._project.next_review(only="teach", by="warm-up")
            self._project.release(by="warm-up")


def _is_project(path: Path) -> bool:
    """A missing NAME.model is a mistyped model, not a new project."""
    try:
        with path.open("rb") as file:
            return SQLITE_START.startswith(file.read(len(SQLITE_START)))
    except FileNotFoundError:
        return path.suffix.lower() != ".model"
    except OSError:
        return False  # `load` says why
