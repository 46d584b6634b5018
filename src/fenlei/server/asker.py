"""Questions to the language model in the background, so that they outlast a page."""

import math
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from contextlib import suppress
from functools import cached_property
from typing import Any

from fenlei.errors import ConflictError, FenleiError
from fenlei.messages import Message, message_of
from fenlei.pretrained.language_model import LanguageModel
from fenlei.pretrained.language_model.client import Question, Reply, ServerError
from fenlei.pretrained.language_model.costs import usage_message
from fenlei.pretrained.language_model.transport import http_client
from fenlei.progress import Progress
from fenlei.project import Project
from fenlei.server import notices
from fenlei.server.training import Trainer

Work = Callable[[LanguageModel, Progress], Mapping[str, Any]]
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 1  # for a reply that has been paid for


class StoppableModel(LanguageModel):
    """A copy of a language model. Once stopped it sends nothing more, and waits only a moment."""

    def __init__(self, given: LanguageModel) -> None:
        limits: dict[str, Any] = {"parallel": given.parallel, "timeout": given.timeout}
        super().__init__(given.url, given.name, **limits, request=given.request)
        self._stopped: Future[Any] = Future()

    @property
    def is_stopped(self) -> bool:
        return self._stopped.done()

    def stop(self) -> None:
        with suppress(InvalidStateError):
            self._stopped.set_result(None)

    @cached_property
    def _client(self) -> Any:
        """The client would try a request that hangs four more times."""

        def refuse(_: object) -> None:
            if self.is_stopped:
                raise ConnectionAbortedError

        plain = super()._client
        http = http_client(self.url, plain.api_key, self.timeout)
        http.event_hooks["request"].append(refuse)
        return plain.with_options(http_client=http)

    def reply(self, question: Question) -> Reply:
        coming, ask = Future[Reply](), super().reply

        def send() -> None:
            try:
                coming.set_result(ask(question))
            except Exception as error:
                coming.set_exception(error)

        if not self.is_stopped:
            threading.Thread(target=send, daemon=True).start()
            wait([coming, self._stopped], return_when=FIRST_COMPLETED)
            wait([coming], _GRACE_SECONDS)
        if not coming.done() or (self.is_stopped and coming.exception()):
            raise ServerError(Message("asking.by_user"), math.inf)
        return coming.result()


class Asker:
    """One run at a time. `runs` has the latest of each kind: its progress, and then its outcome."""

    def __init__(self, trainer: Trainer) -> None:
        self.runs: Mapping[str, Mapping[str, Any]] = {}
        self._trainer = trainer
        self._busy = threading.Lock()
        self._asked: StoppableModel | None = None

    def start(self, kind: str, language_model: StoppableModel, work: Work) -> None:
        if not self._busy.acquire(blocking=False):
            raise ConflictError(Message("asking.under_way"))
        self._asked = language_model
        self.runs = {**self.runs, kind: {"running": True, "stage": Message("stages.starting")}}
        threading.Thread(target=self._run, args=(kind, language_model, work), daemon=True).start()

    def stop(self) -> None:
        if self._asked:
            self._asked.stop()

    def train(self, project: Project, by: str, progress: Progress) -> None:
        """In the trainer's process, so that requests stay quick."""
        run = self._trainer.start(project, {"by": by})
        while run.state == "running":
            progress(run.stage or "", run.done, run.total)
            time.sleep(_POLL_SECONDS)
            run = self._trainer.run
        if run.error:
            raise FenleiError(run.error)

    def _run(self, kind: str, language_model: StoppableModel, work: Work) -> None:
        with notices.collected() as warnings:

            def progress(stage: str, done: int, total: int | None) -> None:
                if language_model.is_stopped:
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
