"""Small requests that arrive together share one call of the model.

Most of the cost of classifying a short text is that of the call, and a batch never changes an
answer. No request waits for others to come.
"""

import asyncio
from collections.abc import Sequence
from itertools import islice
from typing import cast

from fastapi.concurrency import run_in_threadpool

from fenlei.records import Decision, Document
from fenlei.server import notices
from fenlei.server.served import Served

_SMALL_TEXTS, _SMALL_CHARACTERS = 16, 20_000

_Waiting = list[tuple[Sequence[str], asyncio.Future[list[Decision]]]]


class Batcher:
    def __init__(self, served: Served) -> None:
        self._served = served
        self._waiting: dict[tuple[int, float | None], _Waiting] = {}  # by what they ask for
        self._task: asyncio.Task[None] | None = None

    async def classify(
        self, documents: Sequence[str | Document], why: bool, top: int, fall_back: float | None
    ) -> tuple[list[Decision], list[str]]:
        """The decisions, and any warnings."""

        def alone() -> tuple[list[Decision], list[str]]:
            with notices.collected() as warnings:
                model = self._served.model()
                return model.classify(documents, why=why, top=top, fall_back=fall_back), warnings

        model, texts = self._served.model_at_hand(), cast(Sequence[str], documents)
        plain = len(texts) <= _SMALL_TEXTS and all(isinstance(each, str) for each in documents)
        if (
            why
            or not plain
            or sum(map(len, texts)) > _SMALL_CHARACTERS
            or not model
            or model.columns
        ):
            return await run_in_threadpool(alone)
        answer: asyncio.Future[list[Decision]] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault((top, fall_back), []).append((texts, answer))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        return await answer, []

    async def _drain(self) -> None:
        while self._waiting:
            top, fall_back = next(iter(self._waiting))
            waiting = self._waiting.pop((top, fall_back))
            try:
                # Not the routes' threads, which may all be waiting to write.
                model = self._served.model_at_hand() or await asyncio.to_thread(self._served.model)
                joined = [text for texts, _ in waiting for text in texts]
                decisions = iter(model.classify(joined, top=top, fall_back=fall_back))
            except Exception as error:
                for _, answer in waiting:
                    if not answer.done():
                        answer.set_exception(error)
                continue
            for texts, answer in waiting:
                own = list(islice(decisions, len(texts)))
                for place, decision in enumerate(own, 1):
                    decision.id = str(place)
                if not answer.done():
                    answer.set_result(own)
