"""The workbench's routes for drift, what moved, and boilerplate."""

import base64
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from fenlei.project import Project
from fenlei.project.measuring.moves import has_earlier_model
from fenlei.project.results import Movement
from fenlei.records import Decision, Document
from fenlei.server import notices
from fenlei.server.replies import Json, edited
from fenlei.server.served import Served
from fenlei.server.shapes import Body
from fenlei.server.uploads import Received

_SHOWN_MOVES = 50


class Phrases(Body):
    add: list[str] = Field(default_factory=list)
    remove: list[str] = Field(default_factory=list)


def routes(served: Served) -> APIRouter:
    router = APIRouter(prefix="/private")

    @router.post("/files/drift")
    def drift(upload: Received, day: str | None = None) -> Json:
        served.model()  # says so, in the workbench's words, if there is none
        with notices.collected() as warnings:
            found = served.project.drift(upload.read(), day=day)
        return Json(vars(found) | {"warnings": warnings})

    @router.get("/days")
    def days() -> Json:
        return Json(served.project.days())

    @router.get("/moved")
    def moved() -> Json:
        project = served.project
        if not has_earlier_model(project.path):
            return Json(None)
        return Json(served.derived("moved", lambda: _shown(project.moved())))

    @router.get("/moved/workbook")
    def moved_workbook() -> Json:
        return _with_workbook(served.project, None)

    @router.post("/files/moved")
    def moved_in_file(upload: Received) -> Json:
        return _with_workbook(served.project, upload.read())

    @router.get("/boilerplate")
    def boilerplate() -> Json:
        return Json(served.derived("boilerplate", served.project.boilerplate))

    @router.post("/phrases")
    def phrases(body: Phrases) -> Json:
        with served.changing() as (project, warnings):
            return edited(project.ignore_phrases(body.add, remove=body.remove), warnings)

    return router


def _with_workbook(project: Project, documents: Iterable[Document] | None) -> Json:
    with notices.collected() as warnings, TemporaryDirectory() as folder:
        path = Path(folder, "moved.xlsx")
        shown = _shown(project.moved(documents, output=path))
        workbook = base64.b64encode(path.read_bytes()).decode()
    return Json(shown | {"workbook": workbook, "warnings": warnings})


def _shown(movement: Movement) -> dict[str, Any]:
    moves = [
        vars(move) | {"before": _answer(move.before), "after": _answer(move.after)}
        for move in movement.moves[:_SHOWN_MOVES]
    ]
    counts = {"fixed": len(movement.fixed), "broken": len(movement.broken)}
    return vars(movement) | counts | {"moves": moves}


def _answer(decision: Decision) -> dict[str, Any]:
    return {name: getattr(decision, name) for name in ("labels", "status", "confidence")}
