"""`fenlei.Project`: all that the command line does. The work is in the folders beside it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar, Unpack

from fenlei.errors import FenleiError, StorageError
from fenlei.evaluation import Evaluation
from fenlei.files import PathLike
from fenlei.messages import Message
from fenlei.model import Model
from fenlei.model.scorer import as_document
from fenlei.progress import Progress, quiet
from fenlei.project import advice
from fenlei.project.current.freshness import is_stale
from fenlei.project.current.retraining import ModelKeeper
from fenlei.project.editing import phrases
from fenlei.project.editing.removing import remove_category
from fenlei.project.editing.renaming import rename
from fenlei.project.editing.rules import ignore, rebased, set_rules
from fenlei.project.editing.taxonomy import move, set_taxonomy
from fenlei.project.labels import team
from fenlei.project.labels.contents import Contents
from fenlei.project.labels.record import read_labels
from fenlei.project.labels.teaching import (
    Choices,
    announce,
    categories_at,
    delivered_for_training,
    forget,
    take_in,
)
from fenlei.project.measuring import days, overlap, quality
from fenlei.project.measuring.rule_trial import Trials
from fenlei.project.measuring.status import read_status
from fenlei.project.results import (
    Change,
    Day,
    Export,
    Label,
    Movement,
    ProjectStatus,
    Quality,
    ReviewItem,
    RulePreview,
    Split,
    Taught,
    Team,
    TrainingSummary,
)
from fenlei.project.review import answers
from fenlei.project.review.leases import Leases
from fenlei.project.review.queue import Review
from fenlei.project.search.finding import Among, Found, Match, Query, find
from fenlei.project.search.index import Index
from fenlei.project.search.labelling import label_found
from fenlei.project.store import history
from fenlei.project.store.authors import acting_as
from fenlei.project.store.database import Transaction, transaction
from fenlei.project.store.facts import MODEL, Draft
from fenlei.readers.rule_files import as_rules
from fenlei.records import Decision, Document, Topic
from fenlei.rules.editing import with_rules, without_rules
from fenlei.rules.printing import quote
from fenlei.training.knowledge import Example, distinct_examples, people_labels
from fenlei.training.report import log_missing_vectors
from fenlei.training.settings import Changes, TaxonomyGiven, checked

if TYPE_CHECKING:
    from fenlei.advice.boilerplate import Boilerplate
    from fenlei.advice.drift import Drift
    from fenlei.advice.keywords import Suggestion
    from fenlei.advice.suspects import Suspect
    from fenlei.classic.comparing import Comparison
    from fenlei.classic.extraction.rules import Extraction
    from fenlei.pretrained.language_model import LanguageModel
    from fenlei.project.llm.asking import Asked
    from fenlei.project.llm.proposals import Proposal, Proposed
    from fenlei.reporting import Report

_Item = TypeVar("_Item")


class Project:
    """Examples, rules, a pool, settings and the model last trained, in one SQLite file.

    The file is made by the first change. Threads and processes may share a project. A method that
    gives a `Change` gives None if there was nothing to change. `by` names the author of labels, who
    by default is the one logged in.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._keeper = self._new_keeper()
        self._review, self._trials = Review(self._keeper), Trials(self.path)
        self._index = Index()
        with self._reading():
            pass  # refuses a file that is no project

    def __repr__(self) -> str:
        return f"fenlei.Project({str(self.path)!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return Project, (self.path,)

    @property
    def model(self) -> Model:
        """The model as the project stands now, with whatever any process has taught it.

        If more than corrections and names have changed since the last `train`, it is trained first.
        """
        return self._keeper.model()

    def train(
        self,
        examples: Iterable[Example] = (),
        *,
        rules: str | None = None,
        pool: Iterable[str | Document] = (),
        clear_pool: bool = False,
        machine_labels: Iterable[Example] = (),
        clear_machine_labels: bool = False,
        precision: float | None = None,
        estimated_precision: float | None = None,
        fall_back: bool | None = None,
        by: str | None = None,
        dry_run: bool = False,
        progress: Progress = quiet,
        **settings: Unpack[Changes],
    ) -> TrainingSummary:
        """Add examples and pool, replace the rules, and train; on any error nothing changes.

        A setting left at None keeps its last value. An empty `rules`, `categories`, `vectors`,
        `encoder`, `taxonomy`, `evidence_columns` or option, or a `precision` of 0, unsets it. With
        `fall_back`, the precision may be met by categories above the leaves. A pool alone makes no
        model. `precision` files only what an audit shows to meet it; `estimated_precision` takes
        its place, and files at once by an estimate that promises nothing. A `dry_run` only reports
        what was read, and neither trains nor stores.
        """
        from fenlei.project.training import Additions, rehearse, train_project

        changes = checked(settings)
        delivery = delivered_for_training(self.path, examples, pool, machine_labels)
        if rules:
            given = (name for row in delivery.rows for name in row.document.labels or ())
            rules = as_rules(rules, {*categories_at(self.path), *given})
        cleared = (clear_pool, clear_machine_labels)
        additions = Additions(
            delivery, *cleared, rules, changes, precision, fall_back, estimated_precision
        )
        with acting_as(by):
            if dry_run:
                summary = rehearse(self.path, additions)
            else:
                summary = train_project(self.path, additions, progress)
        announce(summary.stored)
        log_missing_vectors(summary.learning)
        return summary

    def classify(
        self,
        texts: Iterable[str | Document],
        *,
        why: bool = False,
        top: int = 5,
        fall_back: float | None = None,
    ) -> list[Decision]:
        """As `Model.classify`."""
        return self.model.classify(texts, why=why, top=top, fall_back=fall_back)

    def evaluate(self, examples: Iterable[Example]) -> Evaluation:
        """Measure the answers on labelled documents, and apart on those not trained on."""
        return overlap.evaluate_project(self.path, self.model, examples)

    def export(
        self,
        path: PathLike,
        *,
        quantize: bool = False,
        max_size: float | None = None,
        test: Iterable[Example] = (),
    ) -> Export:
        """Write the model file, with the corrections as fingerprints. `max_size` is in MB.

        What a smaller file loses is measured on the `test` examples, or on the project's texts.
        """
        from fenlei.project.exchange.exporting import export

        return export(
            self.path, Path(path), quantize, max_size, distinct_examples(people_labels(test))
        )

    def dump(self, folder: PathLike) -> list[Path]:
        """Write all that `restore` needs as plain files; gives their paths."""
        from fenlei.project.exchange.dumping import dumped, write_dump

        with self._reading() as project:
            files = dumped(project)
        return write_dump(files, Path(folder))

    def restore(self, folder: PathLike, progress: Progress = quiet) -> TrainingSummary | None:
        """Fill a new project from a `dump`, and train it if the dumped one had a model."""
        from fenlei.project.exchange.restoring import restore

        return self.train(progress=progress) if restore(self.path, Path(folder)) else None

    def add(
        self,
        examples: Iterable[Example] = (),
        *,
        pool: Iterable[str | Document] = (),
        machine_labels: Iterable[Example] = (),
        by: str | None = None,
    ) -> Change | None:
        """Store examples and pool, and train nothing yet. Rows imported before change nothing."""
        with acting_as(by):
            taught = take_in(self.path, "add", examples, Choices(), pool, machine_labels)
        return taught.change and replace(taught.change, stored=taught.stored)

    def teach(
        self,
        examples: Iterable[Example],
        *,
        all_rows: bool = False,
        overwrite: bool = False,
        by: str | None = None,
    ) -> Taught:
        """Add examples that answer at once for their own texts and near-duplicates.

        Of a results sheet's rows, only those that were edited count, unless `all_rows`. A file's
        rows that were imported before change nothing, unless `overwrite`.
        """
        with acting_as(by):
            return take_in(self.path, "teach", examples, Choices(all_rows, overwrite))

    def audit(self, examples: Iterable[Example], *, by: str | None = None) -> Taught:
        """Add labels of documents drawn at random, which judge the model and never teach it."""
        with acting_as(by):
            return take_in(self.path, "audit", examples, Choices(all_rows=True))

    def forget(self, texts: Iterable[str | Document], *, erase: bool = False) -> Change | None:
        """Drop these examples and audit labels, which `undo` brings back.

        With `erase`, the texts go from everything that the project keeps, and for good.
        """
        documents = list(map(as_document, _many(texts)))
        if erase:
            from fenlei.project.store import erasing

            return erasing.erase(self.path, documents)
        with self._writing() as project:
            return forget(project, documents)

    def rename(self, old: str, new: str) -> Change | None:
        """Rename a category everywhere, at once."""
        with self._writing() as project:
            return rename(project, [old], new, merge=False)

    def merge(self, categories: Iterable[str], into: str) -> Change | None:
        """Join categories at once, under an old name or a new one. No other answer changes."""
        with self._writing() as project:
            return rename(project, _many(categories), into, merge=True)

    def set_taxonomy(
        self, taxonomy: TaxonomyGiven, *, path_separator: str | None = None
    ) -> Change | None:
        """Replace the tree, as `train` would."""
        changes = checked({"taxonomy": taxonomy, "path_separator": path_separator})
        with self._writing() as project:
            return set_taxonomy(project, changes).change

    def move(self, category: str, under: str | None) -> Change | None:
        """Give a category another parent, old or new, or None for the top."""
        with self._writing() as project:
            return move(project, category, under)

    def delete(self, category: str) -> Change | None:
        """Its children, labels and rules go to its parent; at the top, its examples to the pool."""
        return remove_category(self.path, category)

    def split(
        self,
        category: str,
        into: Mapping[str, Sequence[str]] | Iterable[str] = (),
        *,
        dry_run: bool = False,
    ) -> Split:
        """Make a category the parent of two, and send its doubtful examples to review.

        `into` has the two names, with keywords or without: the examples are then clustered.
        Without names, or as a `dry_run`, the parts are only proposed.
        """
        from fenlei.project.editing.splitting import split

        if not isinstance(into, Mapping):
            into = dict.fromkeys(_many(into), ())
        parts = {name: list(_many(keywords)) for name, keywords in into.items()}
        return split(self.path, category, parts, dry_run)

    @property
    def rules(self) -> str:
        """The text of the rules."""
        with self._reading() as project:
            return Draft(project).rules

    def set_rules(self, text: str, *, base: str | None = None) -> Change | None:
        """Replace the rules.

        Given the text that the edit began from, as `base`, others' changes since then stay.
        """
        with self._writing() as project:
            return set_rules(project, text if base is None else rebased(Draft(project), text, base))

    def edit_rules(self, *, add: str = "", remove: Iterable[int | str] = ()) -> Change | None:
        """Remove rules, by their line or their text, and add those in the text `add`."""
        add = add and as_rules(add, categories_at(self.path))
        with self._writing() as project:
            text = without_rules(Draft(project).rules, _many(remove))
            return set_rules(project, with_rules(text, add) if add else text)

    def preview(
        self, rules: str, *, samples: int = 10, replacing: bool = False
    ) -> list[RulePreview]:
        """What each rule in a text matches, among the examples and up to 20,000 pool documents.

        The rules are tried beside the project's own or, if `replacing`, in their place. What new
        ones fix and break is told by training with them and without.
        """
        return advice.preview(self._keeper, rules, samples, replacing, self._trials)

    def log(self) -> list[Change]:
        """Every change, oldest first."""
        with self._reading() as project:
            return history.read_log(project)

    def labels(self, change: int | None = None) -> list[Label]:
        """Every label with its author, by text and oldest first; or those of a change's texts."""
        with self._reading() as project:
            return list(read_labels(project, change))

    def undo(self, progress: Progress = quiet, *, change: int | None = None) -> Change:
        """Take back the latest change still in force, and give it.

        With the number of a `change`, take back that one and the trainings after it. If anything
        else came after it, that is an error.
        """
        path = self.path
        undone = history.step(path, "undo") if change is None else history.undo_change(path, change)
        self._restore_model(progress)
        return undone

    @property
    def can_redo(self) -> bool:
        """Whether there is an undo to take back."""
        with self._reading() as project:
            return project.last_undo() is not None

    def redo(self, progress: Progress = quiet) -> Change:
        """Take back the latest undo, and give the change that it had reverted."""
        redone = history.step(self.path, "redo")
        self._restore_model(progress)
        return redone

    def status(self) -> ProjectStatus:
        """What the project holds, how good it is, and what to do next."""
        self._restore_model(quiet)
        with self._reading() as project:
            return read_status(project, self._keeper.within(project))

    def quality(self, progress: Progress = quiet) -> Quality | None:
        """Decisions on the audit or, failing that, on held-out examples; None if both are few.

        Holding examples out takes up to five trainings, once for each model.
        """
        return quality.measure_quality(self._keeper, progress)

    def drift(self, texts: Iterable[str | Document], *, day: date | str | None = None) -> "Drift":
        """As `fenlei.drift`. With a `day`, the project keeps the figures as that day's."""
        return days.drift_on(self.path, self.model, texts, day)

    def report(
        self,
        texts: Iterable[str | Document] | None = None,
        *,
        group_by: str | None = None,
        period: Literal["day", "week", "month"] | None = None,
        level: int | None = None,
    ) -> "Report":
        """How many of these texts, or of the project's own, belong to each category.

        `group_by` names a column. One of dates is grouped by the `period`, or else by one that
        suits its span. `level` counts a tree's categories at that depth, where 1 is the top.
        """
        from fenlei.project.measuring.reporting import make_report

        given = None if texts is None else _many(texts)
        return make_report(self._keeper, given, group_by, period, level)

    def days(self) -> list[Day]:
        """The figures that `drift` has kept, oldest first."""
        with self._reading() as project:
            return days.read_days(project)

    def moved(
        self,
        texts: Iterable[str | Document] | None = None,
        *,
        output: PathLike | None = None,
        overwrite: bool = False,
    ) -> Movement:
        """What the last training changed for these texts, or for the project's own.

        `output` names a sheet to write the moves to. One that holds corrections which were never
        taught is replaced only with `overwrite`.
        """
        from fenlei.project.measuring.moves import moved

        given = None if texts is None else _many(texts)
        return moved(self.path, self._keeper, given, output, overwrite)

    def boilerplate(self, texts: Iterable[str | Document] | None = None) -> "list[Boilerplate]":
        """The phrases that recur in these texts or the project's own, and those ignored already."""
        return advice.boilerplate(self._keeper, texts)

    def ignore_phrases(
        self, add: Iterable[str] = (), *, remove: Iterable[str] = ()
    ) -> Change | None:
        """Change the phrases that the model doesn't read."""
        with self._writing() as project:
            return phrases.edit_phrases(project, add, remove)

    def find(
        self,
        match: str = "",
        *,
        like: str = "",
        category: str | None = None,
        status: str | None = None,
        confidence: tuple[float, float] = (0, 1),
        label: str | None = None,
        by: str | None = None,
        among: Among | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> Found:
        """The documents of the pool, and the labelled ones, that meet all that is given.

        `match` is a rule's condition, or just words. Those `like` a text come likest first.
        `category`, `status` and `confidence` are of the model's decision, and `label` and `by` of
        people's labels. A category takes in those below it, and "" is none of them.
        """
        filters = (category, status, tuple(confidence), label, by, among, columns or {})
        return self._find(Query(match, like, *filters))  # type: ignore[arg-type]

    def seek(
        self, category: str, *, like: str = "", passed: Iterable[str | Match] = (), count: int = 20
    ) -> Found:
        """The unlabelled documents likeliest to be of a category, old or new.

        `like` is a keyword or an example to start from, and those `passed` were not of it.
        """
        return self._find(Query(like=like, seek=category, passed=_keys(passed), count=count))

    def label_found(
        self, matches: Iterable[str | Match], labels: Iterable[str], *, by: str | None = None
    ) -> Taught:
        """Label matches, or the documents with these keys, as one change.

        They teach, but count in no estimate and tell nothing of the categories' sizes.
        """
        keys, since = _keys(matches), matches.change if isinstance(matches, Found) else None
        with acting_as(by), self._writing() as project:
            taught = label_found(project, keys, list(_many(labels)), since)
        announce(taught.stored)
        return taught

    def next_review(
        self,
        *,
        skip: Iterable[str] = (),
        only: Literal["audit", "teach"] | None = None,
        by: str | None = None,
        client: str = "",
    ) -> ReviewItem | None:
        """The document to label next, other than those whose keys are in `skip`.

        No one else gets it for ten minutes. `client` tells one author's windows apart.
        """
        with acting_as(by):
            return self._review.lease_next(set(map(_key, _many(skip))), only, client)

    def answer(
        self,
        key: str,
        labels: Iterable[str],
        *,
        audit: bool = False,
        by: str | None = None,
        client: str = "",
    ) -> Taught:
        """Label a document from `next_review`; no labels mean none of the categories.

        If someone else has labelled it, that label stays and this one is kept beside it.
        """
        with acting_as(by), self._writing() as project:
            drawn = self._review.drawn_with(project, _key(key)) if audit else None
            answer = answers.Answer(project, _key(key), _many(labels))
            leases = Leases(project, client)
            taught = answer.give(client, drawn, leases.draw_of(_key(key)))
            leases.release([_key(key)])
        announce(taught.stored)
        return taught

    def retract(
        self, key: str | None = None, *, by: str | None = None, client: str = ""
    ) -> ReviewItem:
        """Take back one's own last `answer`, or that to `key`, and give its document again."""
        with acting_as(by), self._writing() as project:
            text, taken = answers.retract(project, None if key is None else _key(key), client)
            Leases(project, client).take(text, taken.draw)
        return self._review.again(text, taken)

    def release(self, *, by: str | None = None, client: str = "") -> None:
        """Let others have the documents that `next_review` gave this reviewer."""
        writing = transaction(self.path, write=self.path.exists())
        with acting_as(by), suppress(StorageError), writing as project:
            Leases(project, client).release()

    def team(self) -> Team:
        """Each author's count, their agreement, and the disagreements left to settle."""
        with self._reading() as project:
            return team.read_team(project)

    def set_overlap(self, share: float) -> Change | None:
        """Give this share of Review's documents, from 0 to 1, to two people."""
        with self._writing() as project:
            return team.set_overlap(project, share)

    def settle(self, key: str, labels: Iterable[str], *, by: str | None = None) -> Taught:
        """End a disagreement with these labels. If another has ended it, theirs stand."""
        with acting_as(by), self._writing() as project:
            taught = answers.Answer(project, _key(key), _many(labels)).settle()
        announce(taught.stored)
        return taught

    def suspects(self, progress: Progress = quiet) -> "list[Suspect]":
        """The examples whose label is probably wrong, worst first."""
        return advice.suspects(self._contents(), progress)

    def suggest_keywords(self, count: int = 10) -> "dict[str, list[Suggestion]]":
        """For each category, keywords that its rules lack, best first."""
        return advice.keywords(self._keeper, count)

    def discover(self) -> list[Topic]:
        """The pool's topics that no category covers and that were not ignored, largest first."""
        return advice.topics(self._keeper)

    def compare(self, methods: Iterable[str] = (), progress: Progress = quiet) -> "Comparison":
        """Cross-validate these methods, or all of them, on the examples."""
        return advice.comparison(self.path, self._contents(), methods, progress)

    def extract_rules(self, per_category: int = 10, progress: Progress = quiet) -> "Extraction":
        """What a linear or ARAM model has learned, as a short list of rules."""
        return advice.extracted_rules(
            self.path, self.model, self._contents(), per_category, progress
        )

    def adopt(self, keywords: Sequence[str], category: str) -> Change | None:
        """Give a topic's keywords to a category, old or new, as a hint."""
        return self.edit_rules(
            add=f"{' or '.join(map(quote, _many(keywords)))} -> {quote(category)}"
        )

    def ignore(self, keywords: Sequence[str]) -> Change | None:
        """Leave the topic that has these keywords out of `discover`."""
        with self._writing() as project:
            return ignore(project, list(_many(keywords)))

    def ask(
        self,
        language_model: "LanguageModel",
        documents: int = 500,
        *,
        checks: int = 50,
        dry_run: bool = False,
        progress: Progress = quiet,
    ) -> "Asked":
        """Have it label so many pool documents, in rounds with a training after each.

        It is first measured on up to `checks` of people's labels. After an error or an interrupt,
        the same call goes on from there. A `dry_run` sends and changes nothing.
        """
        from fenlei.project.llm.asking import Asking

        asking = Asking(self.path, language_model, documents, checks)
        if dry_run:
            return asking.plan()
        return asking.run(lambda own: self.train(progress=own), progress)

    def prompt(self, text: str | None = None) -> list[dict[str, str]]:
        """The messages that a language model gets about this text, or about one of the pool."""
        from fenlei.project.llm.prompting import shown_prompt

        with self._keeper.reading_anyway() as (project, model):
            return shown_prompt(project, model, text)

    def set_instructions(self, text: str) -> Change | None:
        """Add this to every prompt, in place of what was added before."""
        from fenlei.project.llm.prompting import set_instructions

        with self._writing() as project:
            return set_instructions(project, text)

    def propose(
        self,
        language_model: "LanguageModel",
        categories: Iterable[str] = (),
        *,
        dry_run: bool = False,
        progress: Progress = quiet,
    ) -> "Proposed":
        """Its keywords and descriptions for these categories, or for all, to `accept`."""
        from fenlei.project.llm.proposals import for_categories

        return for_categories(self.path, language_model, _many(categories), dry_run, progress)

    def name_topics(
        self,
        language_model: "LanguageModel",
        topics: Sequence[Topic],
        *,
        dry_run: bool = False,
        progress: Progress = quiet,
    ) -> "Proposed":
        """Its names for topics from `discover`, to `accept`."""
        from fenlei.project.llm.proposals import for_topics

        return for_topics(self.path, language_model, topics, dry_run, progress)

    def accept(self, proposals: "Iterable[Proposal]") -> Change | None:
        """Store proposed keywords and topics as hints, and descriptions."""
        from fenlei.project.llm.proposals import accept

        with self._writing() as project:
            return accept(project, list(proposals))

    def _find(self, query: Query) -> Found:
        return find(self._keeper, self._index, query)

    def _new_keeper(self) -> ModelKeeper:
        return ModelKeeper(self.path)

    def _restore_model(self, progress: Progress) -> None:
        """Where the knowledge is again what was last trained on, so are the model's figures."""
        with self._reading() as project:
            lost = project.fact(MODEL) and not (self._keeper.within(project) or is_stale(project))
        if lost:
            self._keeper.try_refresh(progress)

    def _contents(self) -> Contents:
        with self._reading() as project:
            return Contents.read(project)

    def _reading(self) -> AbstractContextManager[Transaction]:
        return transaction(self.path)

    def _writing(self) -> AbstractContextManager[Transaction]:
        return transaction(self.path, write=True)


def _many(items: Iterable[_Item]) -> Iterable[_Item]:
    if isinstance(items, str | Document):
        raise TypeError(f"Give a list, even for one: [{items!r:.40}].")
    return items


def _key(given: str) -> bytes:
    try:
        return bytes.fromhex(given)
    except ValueError:
        raise FenleiError(Message("project.bad_key", key=repr(given)[:40])) from None


def _keys(matches: Iterable[str | Match]) -> list[bytes]:
    return [_key(each.key if isinstance(each, Match) else each) for each in _many(matches)]
