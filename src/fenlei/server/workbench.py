"""The workbench's own routes. They are private: any release may change them."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field
from starlette.exceptions import HTTPException

from fenlei.errors import FenleiError, RuleError
from fenlei.messages import Message, message_of, without_place
from fenlei.messages.estimate import caveat_messages, outlook_message
from fenlei.messages.learning import learning_messages
from fenlei.pretrained.vectors import CHOICES
from fenlei.project.advice import is_unchecked_for_topics, large_topic
from fenlei.project.current.freshness import last_settled
from fenlei.project.editing.removing import remove_category, remove_keyword
from fenlei.project.editing.renaming import meant_name
from fenlei.project.editing.rules import rebased, with_paths
from fenlei.project.editing.taxonomy import add_category
from fenlei.project.labels.categories import (
    categories_in,
    ended_names,
    present_labels,
    similar_category,
)
from fenlei.project.labels.record import Labels, read_labels
from fenlei.project.measuring.weakness import weak_categories
from fenlei.project.results import RulePreview
from fenlei.project.review.answers import document_of
from fenlei.project.review.leases import Leases
from fenlei.project.store.authors import acting_as, author
from fenlei.project.store.database import transaction
from fenlei.project.store.facts import Draft
from fenlei.project.store.history import latest_changes
from fenlei.rules.editing import renamed_draft, renamed_rules
from fenlei.rules.parser import parse_rules, parse_search
from fenlei.rules.printing import format_condition, format_rule
from fenlei.rules.syntax import Keyword, Target, keywords_by_category
from fenlei.server import notices, review, shapes, tree
from fenlei.server.api import public_status
from fenlei.server.replies import Json, edited, problem
from fenlei.server.served import Served
from fenlei.server.shapes import Body, Example, Rules, Text, TrainingRequest
from fenlei.training.report import Learning, starved_message, tip_message
from fenlei.training.taxonomy import keyword_rules

_SHOWN_ROWS = 30
_SHOWN_CHANGES = 200


class TopicKeywords(Body):
    keywords: Annotated[list[str], Field(min_length=1)]


class Adoption(Body):
    category: str
    keywords: list[str]


class Offer(Body):
    """A `keyword` is taken as it is; otherwise the `condition` is a search's."""

    keyword: str = ""
    condition: str = ""
    category: str
    forced: bool
    effects: bool = False


class RulesDraft(Rules):
    base: str | None = None
    effects: bool = False


class StaleDraft(Rules):
    base: str
    names: dict[str, str]


class Handover(Body):
    client: str
    name: str


class Renaming(Body):
    old: str
    new: str
    merge: bool = False
    dry_run: bool = False


class Removal(Body):
    category: str
    keyword: str | None = None


class Name(Body):
    name: str


class OwnTrainingRequest(TrainingRequest):
    vectors: Annotated[str | None, Field(pattern="^[^\\x00]*$", max_length=1000)] = None  # type: ignore[assignment]


class Erasure(Body):
    """By its key, where the page has only the start of the text."""

    text: str = ""
    key: Annotated[str | None, Field(pattern="^[0-9a-f]{32}$")] = None


class Undoing(Body):
    change: int


def routes(served: Served) -> APIRouter:
    router = APIRouter(prefix="/private")

    @router.get("/pulse")
    async def pulse() -> Json:
        """Cheap enough to poll: `revision` changes when the file does."""
        revision = None
        with suppress(OSError):
            revision = str(served.path.stat().st_mtime_ns)
        return Json({"revision": revision, "training": served.trainer.run})

    @router.get("/overview")
    def overview() -> Json:
        model = None
        with suppress(HTTPException, FenleiError):  # first, so that the figures are this model's
            model = served.model()
        if served.read_only:
            held = public_status(served)
            held["categories"] = tree.model_categories(served.model())
        else:
            held = _overview(served)
        held["language_model"] = served.about_language_model()
        held["model_columns"] = model.columns if model else ()
        return Json(
            held
            | {"name": served.path.name, "is_local": served.is_local, "read_only": served.read_only}
        )

    @router.post("/try")
    def try_text(body: Text) -> Json:
        document, model = shapes.document(body.text, body.fields), served.model()
        decision = model.classify([document], why=True, fall_back=body.fall_back)[0]
        shown: dict[str, Any] = {
            "text": document.content,
            "decision": decision.to_dict() | {"why": None},
        }
        shown["evidence"] = review.evidence(document, decision)
        return Json(shown | {"ranking": review.ranking(model, document)})

    @router.post("/teach")
    def teach(body: Example) -> Json:
        with served.changing() as (project, warnings):
            # The page may not have heard of a rename yet.
            labels = present_labels(project.path, body.labels)
            example = shapes.document(body.text, body.fields, list(labels))
            return edited(project.teach([example]).change, warnings)

    @router.post("/train")
    async def train(body: OwnTrainingRequest) -> Json:
        if body.vectors and body.vectors not in CHOICES and not served.is_local:
            raise HTTPException(403, Message("server.no_paths"))
        settings = body.model_dump(exclude_none=True) | {"by": author()}
        return Json(served.trainer.start(served.project, settings))

    @router.post("/handover")
    def hand_over(body: Handover) -> Json:
        with served.changing() as (project, warnings), transaction(project.path, write=True) as own:
            with acting_as(body.name):
                name = author()
            Leases(own, body.client).hand_over(name)
        return Json({"warnings": warnings})

    for add in (_categories, _rules, _quality, _history):
        add(router, served)
    return router


def _overview(served: Served) -> dict[str, Any]:
    """A page follows a rename by the ids, and all else by `changes` or, if slow, by `basis`."""
    while True:
        with transaction(served.path) as project:
            draft, head, latest = Draft(project), project.head(), next(project.in_force(), None)
            ids, text, basis = draft.ids, draft.rules, last_settled(project)
        status = served.project.status()
        with transaction(served.path) as project:
            if last_settled(project) == basis:
                break
    rules = parse_rules(text) + keyword_rules(status.settings["taxonomy"])
    return vars(status) | {
        "categories": [vars(each) | {"id": ids.id(each.name)} for each in status.categories],
        "names": list(ids.names.items()),
        "multi_label": bool(status.settings["multi_label"]),
        "keywords": list(keywords_by_category(rules).items()),
        "login": author() if served.is_local else "",
        "changes": head,
        "basis": basis,
        "latest": latest and latest._asdict(),
        "can_redo": served.project.can_redo,
        "learning": _learning(status.learning),
    }


def _categories(router: APIRouter, served: Served) -> None:
    @router.get("/topics")
    def topics() -> Json:
        return Json(served.derived("topics", served.project.discover))

    @router.get("/uncovered")
    def uncovered() -> Json:
        if not is_unchecked_for_topics(served.project.status()):
            return Json(None)
        return Json(large_topic(served.derived("topics", served.project.discover)))

    @router.post("/adopt")
    def adopt(body: Adoption) -> Json:
        with served.changing() as (project, warnings):
            if body.keywords:
                return edited(project.adopt(body.keywords, body.category), warnings)
            with transaction(project.path, write=True) as own:
                return edited(add_category(own, body.category), warnings)

    @router.post("/ignore")
    def ignore(body: TopicKeywords) -> Json:
        with served.changing() as (project, warnings):
            return edited(project.ignore(body.keywords), warnings)

    @router.post("/similar")
    def similar(body: Name) -> Json:
        return Json({"similar": similar_category(served.project.path, body.name)})

    @router.post("/rename")
    def rename(body: Renaming) -> Json:
        """A dry run tells the name that it would get, and whether that is another's."""
        if body.dry_run:
            with transaction(served.project.path) as own:
                draft = Draft(own)
                name = meant_name(draft, [body.old], body.new, merge=False)
                others = categories_in(draft) - {body.old}
            name = next((each for each in others if each.casefold() == name.casefold()), name)
            return Json({"name": name, "merges": name in others})
        with served.changing() as (project, warnings):
            if body.merge:
                return edited(project.merge([body.old], body.new), warnings)
            return edited(project.rename(body.old, body.new), warnings)

    @router.post("/remove")
    def remove(body: Removal) -> Json:
        with served.changing() as (project, warnings):
            if body.keyword is None:
                return edited(remove_category(project.path, body.category), warnings)
            return edited(remove_keyword(project.path, body.category, body.keyword), warnings)


def _rules(router: APIRouter, served: Served) -> None:
    @router.post("/rules/preview")
    def preview(body: RulesDraft) -> Json:
        """Of the text that saving would store. A fault in a draft is an ordinary answer."""
        try:
            with notices.collected() as warnings:
                with transaction(served.project.path) as project:
                    draft = Draft(project)
                    text = body.text if body.base is None else rebased(draft, body.text, body.base)
                    own = parse_rules(
                        with_paths(draft, renamed_rules(body.text, ended_names(draft)))
                    )
                previews = tried(text, 10, replacing=True, effects=body.effects)
        except RuleError as error:
            fault = problem(error) | {"error": without_place(message_of(error))}
            return Json({"fault": fault, "rules": [], "warnings": []})
        by_text = {each.rule: each for each in previews}
        shown = (replace(by_text[r.text], line=r.line) for r in own if r.text in by_text)
        return Json({"fault": None, "rules": list(map(_preview, shown)), "warnings": warnings})

    def tried(text: str, samples: int, replacing: bool, effects: bool) -> list[RulePreview]:
        if effects:
            return served.project.preview(text, samples=samples, replacing=replacing)
        return served.project.matches(text, samples, replacing)

    @router.post("/rules/renamed")
    def renamed(body: StaleDraft) -> Json:
        return Json({n: renamed_draft(getattr(body, n), body.names) for n in ("text", "base")})

    @router.post("/rules/offer")
    def offer(body: Offer) -> Json:
        condition = parse_search(body.condition) or Keyword(body.keyword)
        (category,) = present_labels(served.project.path, [body.category])
        rule = format_rule(condition, [Target(category)], body.forced)
        with notices.collected() as warnings:
            try:
                (found,) = tried(rule, 4, replacing=False, effects=body.effects)
            except RuleError as error:
                raise FenleiError(without_place(message_of(error))) from error
        return Json(_preview(found) | {"warnings": warnings})

    @router.post("/rules/add")
    def add_rule(body: Rules) -> Json:
        with served.changing() as (project, warnings):
            return edited(project.edit_rules(add=body.text), warnings)

    @router.get("/rules/suggestions")
    def suggestions() -> Json:
        found = served.derived("suggestions", lambda: served.project.suggest_keywords(8))
        return Json(
            [
                {"category": name, "keywords": [vars(s) | _hint(s.keyword, name) for s in each]}
                for name, each in found.items()
                if each and name.splitlines() == [name]  # or no rule can name it
            ]
        )


def _quality(router: APIRouter, served: Served) -> None:
    @router.get("/quality")
    def quality() -> Json:
        with notices.collected():
            found = served.project.quality()
        if found is None:
            return Json(None)
        cells = [
            {
                "truth": truth,
                "given": given,
                "count": len(places),
                "documents": [found.documents[place] for place in places[:_SHOWN_ROWS]],
            }
            for (truth, given), places in found.confusions().items()
        ]
        measured: dict[str, Any] = {n: getattr(found, n) for n in ("source", "evaluation", "curve")}
        weak, estimate = weak_categories(found.evaluation), found.estimate
        measured |= {"estimate": estimate, "caveats": list(caveat_messages(estimate))}
        measured |= {"outlook": outlook_message(estimate) if estimate.curve else None}
        return Json(measured | {"cells": cells, "weak_categories": weak})

    @router.get("/suspects")
    def suspects() -> Json:
        found = served.derived("suspects", served.project.suspects)
        with transaction(served.path) as project:
            draft = Draft(project)
            held = [Labels.of(draft, each.example.key) for each in found]
        found = [
            each
            for each, own in zip(found, held, strict=True)
            if own.stands
            and not own.is_checked
            and [*sorted(each.example.labels or ())] in own.stands.labels
        ]
        return Json({"count": len(found), "suspects": found[:_SHOWN_ROWS]})


def _history(router: APIRouter, served: Served) -> None:
    @router.get("/history")
    def history() -> Json:
        with transaction(served.project.path) as project:
            shown, latest = latest_changes(project, _SHOWN_CHANGES), next(project.in_force(), None)
        steps = {"can_undo": latest and latest.number, "can_redo": served.project.can_redo}
        return Json({"changes": shown, **steps})

    @router.post("/erase")
    def erase(body: Erasure) -> Json:
        with served.changing() as (project, warnings):
            with transaction(project.path) as view:
                text = document_of(view, bytes.fromhex(body.key)) if body.key else body.text
            return edited(project.forget([text], erase=True), warnings)

    @router.get("/labels")
    def labels(change: Annotated[int, Query(ge=1, lt=1 << 62)]) -> Json:
        with transaction(served.project.path) as project:
            found = list(islice(read_labels(project, change), _SHOWN_CHANGES + 1))
        shown = [vars(each) | {"fields": each.document.fields} for each in found[:_SHOWN_CHANGES]]
        return Json({"labels": shown, "more": len(found) > _SHOWN_CHANGES})

    @router.post("/undo")
    def undo(body: Undoing) -> Json:
        with served.changing() as (project, warnings):
            return edited(project.undo(change=body.change), warnings)

    @router.post("/redo")
    def redo() -> Json:
        with served.changing() as (project, warnings):
            return edited(project.redo(), warnings)


def _learning(learning: Learning) -> dict[str, Any]:
    return {
        "notes": [starved_message(learning.starved)] if learning.starved else [],
        "tip": tip_message(learning),
        "lines": list(learning_messages(learning)),
    }


def _hint(keyword: str, category: str) -> dict[str, str]:
    return {"rule": format_rule(Keyword(keyword), [Target(category)], forced=False)}


def _preview(rule: RulePreview) -> dict[str, Any]:
    moves = {"fixes": rule.fixes, "breaks": rule.breaks}
    (parsed,) = parse_rules(rule.rule)
    return (
        vars(rule)
        | {"condition": format_condition(parsed.condition)}
        | {
            name: {"count": len(moved), "shown": moved[:_SHOWN_ROWS]}
            for name, moved in moves.items()
        }
    )
