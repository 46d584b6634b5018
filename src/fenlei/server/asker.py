"""Questions to the language model in the background, so that they outlast a page."""

import threading
import time
import traceback
from collections.abc import Callable, Mapping
from typing import Any

from fenlei.errors import ConflictError, FenleiError
from fenlei.messages import Message, message_of
from fenlei.pretrained.language_model import LanguageModel
from fenlei.pretrained.language_model.costs import usage_message
from fenlei.progress import Progress
from fenlei.project import Project
from fenlei.server import notices
from fenlei.server.training import Trainer

Work = Callable[[LanguageModel, Progress], Mapping[str, Any]]
_POLL_SECONDS = 0.1


class Asker:
    """One run at a time. `runs` has the latest of each kind: its progress, and then its outcome."""

    def __init__(self, trainer: Trainer) -> None:
        self.runs: Mapping[str, Mapping[str, Any]] = {}
        self._trainer = trainer
        self._busy, self._stopping = threading.Lock(), threading.Event()

    def start(self, kind: str, language_model: LanguageModel, work: Work) -> None:
        if not self._busy.acquire(blocking=False):
            raise ConflictError(Message("asking.under_way"))
        self._stopping.clear()
        self.runs = {**self.runs, kind: {"running": True, "stage": Message("stages.starting")}}
        threading.Thread(target=self._run, args=(kind, language_model, work), daemon=True).start()

    def stop(self) -> None:
        """At the next reply."""
        self._stopping.set()

    def train(self, project: Project, by: str, progress: Progress) -> None:
        """In the trainer's process, so that requests stay quick."""
        run = self._trainer.start(project, {"by": by})
        while run.state == "running":
            progress(run.stage or "", run.done, run.total)
            time.sleep(_POLL_SECONDS)
            run = self._trainer.run
        if run.error:
            raise FenleiError(run.error)

    def _run(self, kind: str, language_model: LanguageModel, work: Work) -> None:
        with notices.collected() as warnings:

            def progress(stage: str, done: int, total: int | None) -> None:
                if self._stopping.is_set():
                    raise FenleiError(Message("asking.stopped", cause=Message("asking.by_user")))
                news = {"stage": stage, "done": done, "total": total, "warnings": tuple(warnings)}
                self.runs = {**self.runs, kind: {"running": True, **news}}

            try:
                outcome = work(language_model, progress)
            except Exception as error:
                if not isinstance(error, FenleiError):
                    traceback.print_exc()
                    error = FenleiError(Message("server.own_fault"))
                cost = [usage_message(language_model.usage)]
                outcome = {"error": message_of(error), "messages": cost}
        self.runs = {**self.runs, kind: {"running": False, "warnings": warnings, **outcome}}
        self._busy.release()
