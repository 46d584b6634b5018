"""A language model as a teacher: measured on people's labels, then asked about the pool."""

import json
import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

from fenlei.advice.picking import MOST_TEXTS, labelling_order
from fenlei.errors import FenleiError, warn
from fenlei.messages import Message, message_of
from fenlei.model import Model
from fenlei.pretrained.language_model import LanguageModel, Usage
from fenlei.pretrained.language_model.costs import (
    estimate_message,
    unanswered_messages,
    usage_message,
)
from fenlei.pretrained.language_model.prompt import EXAMPLE_BYTES, Prompt, opening
from fenlei.pretrained.language_model.questioning import FAILED, Answer, Questioner, answer_names
from fenlei.progress import Progress
from fenlei.project.current.model import ModelCache
from fenlei.project.labels.categories import categories_in
from fenlei.project.labels.contents import stored_documents
from fenlei.project.labels.record import Labels, Record
from fenlei.project.llm.prompting import (
    StoredAnswers,
    answers_in,
    labelled_contents,
    prompt_of,
    questions_about,
    replies_in,
    settled_labels,
)
from fenlei.project.measuring.audit import bounds
from fenlei.project.results import MovedAnswer
from fenlei.project.review.disputes import disputed_keys, lowest_taught
from fenlei.project.store.authors import acting_as
from fenlei.project.store.database import Transaction, transaction
from fenlei.project.store.facts import POOL, Draft
from fenlei.project.store.schema import AUDIT, EXAMPLE, MACHINE
from fenlei.records import Document

ROUNDS = 5
_SMALLEST_ROUND = 20
_FEWEST_JUDGED, _GOOD, _FAIR = 10, 0.8, 0.6
_MEMO = "asking"


@dataclass(frozen=True)
class TeacherCheck:
    """Of the `documents` that people labelled and it answered, it `agreed` on so many.

    `low` and `high` are that share's one-sided 95% bounds. `f1` is the micro F1, with none as a
    category. In the `mistakes`, `before` is the person's label and `after` the language model's.
    """

    documents: int
    agreed: int
    low: float
    high: float
    f1: float
    mistakes: tuple[MovedAnswer, ...]
    verdict: Message


@dataclass(frozen=True)
class Asked:
    """What `ask` did or, in a dry run, would do; `usage` is then an estimate.

    Of the pool `documents`, `labelled` got a machine label. `checks` counts people's labels put to
    it. `reused` answers were paid for before, and `resumed` documents were done by a run that this
    one finished. `unanswered` counts the questions by cause. `disputed` documents wait in Review.
    """

    url: str
    name: str
    documents: int
    checks: int
    usage: Usage
    labelled: int = 0
    reused: int = 0
    resumed: int = 0
    unanswered: Mapping[str, int] = field(default_factory=dict)
    check: TeacherCheck | None = None
    disputed: int = 0


@dataclass(frozen=True)
class _Unfinished:
    """A run, as the next one finds it. `waiting` has the answer's name for each key of a round."""

    name: str = ""
    documents: int = 0
    done: int = 0
    waiting: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, project: Transaction) -> "_Unfinished":
        return cls(**json.loads(project.memo(_MEMO, "") or "{}"))

    def write(self, project: Transaction) -> None:
        project.set_memo(_MEMO, "", json.dumps(asdict(self)))

    def done_of(self, project: Transaction, name: str, documents: int) -> int:
        """How far it got, if it is the run that is asked for again."""
        done = self.done + _usable(answers_in(project, self.waiting.values()).values())
        return done if (self.name, self.documents) == (name, documents) else 0


class Asking:
    """One run. `train` brings the project's model up to date."""

    def __init__(
        self, path: Path, language_model: LanguageModel, documents: int, checks: int = 50
    ) -> None:
        if documents < 0 or checks < 0:
            raise FenleiError(Message("asking.bad_count"))
        self._path, self._language_model = path, language_model
        self._documents, self._checks = documents, checks
        self._keeper, self._journal = ModelCache(path), StoredAnswers(path)
        self._questioner = Questioner(language_model, self._journal, self._labels_in)
        self._prompt = Prompt(())
        self._model: Model | None = None
        self._tried: set[bytes] = set()
        self._reused = 0

    def plan(self) -> Asked:
        """Nothing is sent, stored or trained. The documents to be picked are not yet known."""
        name = self._language_model.name
        with transaction(self._path) as project:
            contents, self._model = (
                labelled_contents(project),
                self._keeper.model_within(project),
            )
            self._prompt, earlier = prompt_of(contents), _Unfinished.read(project)
            resumed = earlier.done_of(project, name, self._documents)
            keys = self._unasked(project)
            count = min(self._documents - resumed, len(keys))
            sample = stored_documents(project, POOL, keys[: min(count, MOST_TEXTS)])
            checks = self._to_check(project)
            known = answers_in(project, names := self._names(checks))
        unpaid = [each for each, own in zip(checks, names, strict=True) if own not in known]
        usage = self._estimate(sample)
        usage = Usage(*(n * count // max(len(sample), 1) for n in asdict(usage).values()))
        about = (self._language_model.url, name, count, len(checks), usage + self._estimate(unpaid))
        return Asked(*about, reused=len(known), resumed=resumed)

    def run(self, train: Callable[[Progress], object], progress: Progress) -> Asked:
        language_model, before = self._language_model, self._language_model.usage
        with transaction(self._path, write=self._path.exists()) as project:
            prompt_of(labelled_contents(project))  # refuses a project without categories
            done = resumed = _Unfinished.read(project).done_of(
                project, language_model.name, self._documents
            )
            _store_waiting(project)
            if self._documents and not project.count(POOL):
                raise FenleiError(Message("asking.no_pool"))
        self._refresh(train, progress)
        with transaction(self._path) as project:
            checks = self._to_check(project)
        check = self._check(checks, progress)

        def report(earlier: int, count: int) -> None:
            progress(Message("asking.stage_asking"), earlier + count, self._documents)

        asked = labelled = 0
        size = max(-(-self._documents // ROUNDS), _SMALLEST_ROUND)
        while (left := self._documents - resumed - asked) and not self._questioner.is_down:
            if not (picks := self._pick(min(size, left), progress)):
                warn(Message("asking.pool_ended", count=resumed + asked))
                break
            answers, new = self._round(picks, done, partial(report, resumed + asked))
            asked, labelled = asked + len(picks), labelled + new
            done += _usable(answers)
            if new:
                self._refresh(train, progress)
        error = self._questioner.error
        if error and (self._questioner.is_down or not (language_model.usage - before).questions):
            cause = message_of(error)
            raise FenleiError(Message("asking.stopped", cause=cause) if done else cause)
        with transaction(self._path, write=True) as project:
            if self._documents:
                _Unfinished().write(project)
        with transaction(self._path) as project:
            disputed = len(disputed_keys(project, self._model)) if self._model else 0
        about = (language_model.url, language_model.name, asked, len(checks))
        counts = (labelled, self._reused, resumed, dict(self._questioner.faults))
        return Asked(*about, language_model.usage - before, *counts, check, disputed)

    def _refresh(self, train: Callable[[Progress], object], progress: Progress) -> None:
        train(progress)
        with transaction(self._path) as project:
            self._model = self._keeper.model_within(project)
            self._prompt = prompt_of(labelled_contents(project), self._model)

    def _to_check(self, project: Transaction) -> list[Document]:
        """Examples first: a prompt that was tuned on the audit would flatter it."""
        contents, leaves = labelled_contents(project), self._prompt.categories
        held = {opening(example.content, EXAMPLE_BYTES) for example in self._prompt.examples}
        labelled = (d for kind in (EXAMPLE, AUDIT) for d in settled_labels(contents, kind, leaves))
        return [d for d in labelled if opening(d.content, EXAMPLE_BYTES) not in held][
            : self._checks
        ]

    def _check(self, documents: Sequence[Document], progress: Progress) -> TeacherCheck | None:
        stage = Message("asking.stage_checking")
        answers = self._ask(documents, lambda done: progress(stage, done, len(documents)))
        said = [
            MovedAnswer(document, document.labels or (), tuple(sorted(answer.value)))
            for document, answer in zip(documents, answers, strict=True)
            if not answer.fault
        ]
        return _judged(self._language_model.name, said) if said else None

    def _unasked(self, project: Transaction) -> list[bytes]:
        """In a random order, but last those that the audit may draw."""
        taken = {*project.keys(MACHINE), *self._tried}
        taken.update(map(bytes.fromhex, self._answered(project)))
        keys = [k for k in project.unlabelled(POOL) if k not in taken]
        random.Random(f"{Draft(project).settings.seed} {len(taken)}").shuffle(keys)
        lowest = lowest_taught(Draft(project))
        return sorted(keys, key=lambda key: key < lowest)

    def _answered(self, project: Transaction) -> list[str]:
        waiting = _Unfinished.read(project).waiting
        known = answers_in(project, waiting.values())
        return [key for key, name in waiting.items() if name in known]

    def _pick(self, count: int, progress: Progress) -> list[Document]:
        """The closest calls; but a model that has seen no label doubts in the wrong places."""
        progress(Message("asking.stage_picking"), 0, None)
        with transaction(self._path) as project:
            keys = self._unasked(project)[: max(MOST_TEXTS, count)]
            names = answer_names(self._language_model, self._prompt.whole, keys)
            replies = replies_in(project, names)
            faults = {k: replies.get(n, Answer()).fault for k, n in zip(keys, names, strict=True)}
            # What got an unusable reply before comes last, and what was refused never.
            fresh = [key for key in keys if not faults[key]]
            fresh += [k for k in keys if faults[k] not in (None, "refused")][
                : max(count - len(fresh), 0)
            ]
            documents = stored_documents(project, POOL, fresh)
            taught = project.count(MACHINE) + project.count(EXAMPLE)
        if self._model is None or taught < _SMALLEST_ROUND:
            return documents[:count]
        # In the random order: those on which the server failed last time would all come first.
        places = sorted(pick.place for pick in labelling_order(self._model, documents, count))
        return [documents[place] for place in places]

    def _round(
        self, picks: Sequence[Document], done: int, report: Callable[[int], None]
    ) -> tuple[list[Answer], int]:
        """Gives the answers, and how many became labels. After a kill, the next run stores them."""
        keys = [pick.key for pick in picks]
        self._tried.update(keys)
        waiting = dict(zip(map(bytes.hex, keys), self._names(picks), strict=True))
        with transaction(self._path, write=True) as project:
            _Unfinished(self._language_model.name, self._documents, done, waiting).write(project)
        try:
            answers = self._ask(picks, report)
        finally:
            with transaction(self._path, write=True) as project:
                labelled = _store_waiting(project)
        return answers, labelled

    def _ask(self, documents: Sequence[Document], report: Callable[[int], None]) -> list[Answer]:
        names = self._names(documents)
        answers = self._journal.read(names)
        self._reused += len(answers)
        questions = zip(names, questions_about(documents, self._prompt, self._model), strict=True)
        unpaid = {name: question for name, question in questions if name not in answers}
        report(len(answers))
        with closing(self._questioner.answers(unpaid)) as arriving:
            for name, answer in arriving:
                answers[name] = answer
                if answer == FAILED and not self._questioner.is_down:
                    warn(message_of(self._questioner.error or Exception()))
                report(len(answers))
        return [answers[name] for name in names]

    def _labels_in(self, reply: str) -> list[str] | str:
        return self._prompt.labels_in(reply)

    def _names(self, documents: Sequence[Document]) -> list[str]:
        return answer_names(self._language_model, self._prompt.whole, [d.key for d in documents])

    def _estimate(self, documents: Sequence[Document]) -> Usage:
        questions = questions_about(documents, self._prompt, self._model)
        return sum((question.estimate for question in questions), Usage())


def _usable(answers: Iterable[Answer]) -> int:
    return sum(not answer.fault for answer in answers)


def _store_waiting(project: Transaction) -> int:
    """Make the round's answers machine labels, as one change; gives how many."""
    run, draft = _Unfinished.read(project), Draft(project)
    if not run.waiting:
        return 0
    answers = answers_in(project, run.waiting.values())
    # Others may have changed the project since the questions went out.
    known, former = categories_in(draft, trained=False), draft.ids.former_names()
    count = 0
    for text, name in run.waiting.items():
        key, answer = bytes.fromhex(text), answers.get(name, FAILED)
        if answer.fault or not project.fact(POOL, key) or (held := Labels.of(draft, key)).machine:
            continue
        labels = sorted({n if n in known else former.get(n, n) for n in answer.value})
        if known.issuperset(labels) and (len(labels) < 2 or draft.settings.multi_label):
            record = Record([labels], "drawn", run.name, project.time)
            details = held.document or draft.get(POOL, key)
            replace(held, machine=record, document=details).write(draft, key)
            count += 1
    draft.origin = "machine"
    with acting_as(run.name):
        draft.store(project, "ask", Message("asking.labelled", count=count))
    replace(run, done=run.done + _usable(answers.values()), waiting={}).write(project)
    return count


def _judged(name: str, said: Sequence[MovedAnswer]) -> TeacherCheck:
    mistakes = tuple(each for each in said if each.before != each.after)
    agreed, tally = len(said) - len(mistakes), Counter[str]()
    for each in said:
        true, given = set(each.before or [""]), set(each.after or [""])
        tally.update(shared=2 * len(true & given), all=len(true) + len(given))
    f1, (low, high) = tally["shared"] / tally["all"], bounds(agreed, len(said))
    code = "asking.good" if f1 >= _GOOD else "asking.fair" if f1 >= _FAIR else "asking.poor"
    grade = Message(code if len(said) >= _FEWEST_JUDGED else "asking.too_few")
    figures = {"agreed": agreed, "count": len(said), "share": agreed / len(said)}
    verdict = Message("asking.verdict", name=name, **figures, low=low, high=high, grade=grade)
    if grade.code == "asking.poor":  # at once, so that the user can stop
        warn(verdict)
    return TeacherCheck(len(said), agreed, low, high, round(f1, 4), mistakes, verdict)


def asked_messages(asked: Asked, dry_run: bool = False) -> list[Message]:
    lines = [Message("asking.resumed", count=asked.resumed)] * bool(asked.resumed)
    if dry_run:
        return [*lines, estimate_message(asked.url, asked.name, asked.usage)]
    if asked.check:
        lines.append(asked.check.verdict)
    elif not asked.checks:
        lines.append(Message("asking.unchecked"))
    if asked.documents:
        counts = {"labelled": asked.labelled, "count": asked.documents}
        lines.append(Message("asking.outcome", name=asked.name, **counts))
    for line in unanswered_messages(asked.unanswered):
        mixed = asked.documents and asked.checks
        lines.append(Message("asking.with_check", unanswered=line) if mixed else line)
    lines += [Message("asking.disputed", count=asked.disputed)] * bool(asked.disputed)
    lines += [Message("asking.reused", count=asked.reused)] * bool(asked.reused)
    return [*lines, usage_message(asked.usage)]
