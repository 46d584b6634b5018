"""What `Project` methods give back. In any `labels`, () is none of the categories."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from fenlei.evaluation.confidence import CoveragePoint
from fenlei.evaluation.measures import Evaluation, confusion_matrix
from fenlei.records import Decision, Document, Span
from fenlei.training.report import Learning

if TYPE_CHECKING:
    from fenlei.advice.splitting import Part

How = Literal["imported", "drawn", "corrected", "found", "audited", "split", "unknown"]
Source = Literal["drawn", "audit", "held-out"]


@dataclass(frozen=True)
class Counts:
    """Texts by what became of them, and the rows that `repeated` a text of the same call."""

    new: int = 0
    changed: int = 0
    unchanged: int = 0
    repeated: int = 0


@dataclass(frozen=True)
class Replacement:
    """A document with its new labels, the labels `before`, and who had given those."""

    document: Document
    before: tuple[str, ...]
    by: str | None


@dataclass(frozen=True)
class Stored:
    """What an import really stored, or would.

    Of the unchanged examples, `outdated` repeat an earlier import and were corrected or forgotten
    since. `twins` maps a new category to one that it resembles. `unedited` counts rows of a results
    sheet that hold fenlei's own answer. `notes` are given as warnings too. `categories` counts the
    texts of each that was found, and `missing` are the labels that look like blanks. `read` has a
    line for each table, with the columns that were read.
    """

    examples: Counts = Counts()
    pool: Counts = Counts()
    machine_labels: Counts = Counts()
    replaced: tuple[Replacement, ...] = ()
    outdated: int = 0
    twins: Mapping[str, str] = field(default_factory=dict)
    unedited: int = 0
    notes: tuple[str, ...] = ()
    categories: Mapping[str, int] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    read: tuple[str, ...] = ()


@dataclass(frozen=True)
class Change:
    """A line of the log. `reverts` is the change that an undo or a redo took back.

    `origin` is that of the labels it brought, if any. Only `Project.add` sets `stored`.
    """

    number: int
    time: str
    kind: str
    summary: str
    reverts: int | None = None
    undone: bool = False
    by: str | None = None
    origin: str | None = None
    files: tuple[str, ...] = ()
    stored: Stored | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Label:
    """A document with the labels that one author gave it, and its row's other columns as `fields`.

    A `second` answer was given without sight of the one that stands. `how` the text came up is
    `drawn` for Review's choice, `corrected` for the author's own, and `found` by a search. What the
    first release stored has no author, time or origin, and how it came up is `unknown`.
    """

    document: Document
    by: str | None
    time: str | None
    origin: Literal["typed", "file", "machine", "split"] | None
    file: str | None
    state: Literal["stands", "second", "replaced"]
    audit: bool = False
    how: How = "unknown"


@dataclass(frozen=True)
class AuthorCount:
    """How many texts an author has labelled, and how many machine labels are under that name."""

    name: str | None
    labels: int
    machine_labels: int


@dataclass(frozen=True)
class Agreement:
    """Of `documents` that both answered, they `agreed` on so many. `kappa` is Cohen's."""

    authors: tuple[str, str]
    documents: int
    agreed: int
    kappa: float | None


@dataclass(frozen=True)
class Disagreement:
    """The first of the `answers` stands, until `Project.settle` is given the `key`."""

    key: str
    document: Document
    answers: tuple[Label, ...]


@dataclass(frozen=True)
class Team:
    """`overlap` is the share of Review's documents that go to two people."""

    authors: tuple[AuthorCount, ...]
    agreements: tuple[Agreement, ...]
    disagreements: tuple[Disagreement, ...]
    overlap: float


@dataclass(frozen=True)
class Taught:
    """`count` is of the texts that something was stored for. `unchanged` counts rows of a results
    sheet that still held fenlei's own answer. `disputed` marks an answer that clashed.

    `new_categories` are those that the model last trained lacks. `change` is None if nothing was
    stored.
    """

    count: int
    unchanged: int
    new_categories: tuple[str, ...]
    change: Change | None
    stored: Stored = field(default_factory=Stored)
    disputed: bool = False


@dataclass(frozen=True)
class MovedAnswer:
    """A labelled document with its answers before and after."""

    document: Document
    before: tuple[str, ...]
    after: tuple[str, ...]


@dataclass(frozen=True)
class Move:
    """A document whose labels or status changed. `effect` is None without a person's label.

    A right answer is broken by going to review too, and fixed by leaving it.
    """

    document: Document
    before: Decision
    after: Decision
    effect: Literal["fixed", "broken"] | None = None


@dataclass(frozen=True)
class Movement:
    """Of `compared` documents, `moved` got other labels or another status: the `moves`.

    Only the `labelled` ones can be known as `fixed` or `broken`. Of all, so many crossed the
    threshold `to_review` from filed, and `to_filed` from review.
    """

    compared: int
    moved: int
    fixed: tuple[MovedAnswer, ...]
    broken: tuple[MovedAnswer, ...]
    moves: tuple[Move, ...] = field(default=(), repr=False)
    labelled: int = 0
    to_review: int = 0
    to_filed: int = 0


@dataclass(frozen=True)
class CategoryPrecision:
    """Of the labelled documents `filed` under a category, so many are `right`; with 95% bounds."""

    category: str
    filed: int
    right: int
    precision: float
    low: float
    high: float


@dataclass(frozen=True)
class Trust:
    """What the `audited` documents show of the model last trained. Shares run from 0 to 1.

    `precision` is of the documents filed, or of all guesses while `target` is not `met`; `low` and
    `high` are its one-sided 95% bounds. `lost_share` is the part of the documents with a category
    that got `none`. `more_labels` would probably show the target met; it is None if it is met, or
    if the model is too weak for any number to do.

    An `estimated` target is never met: its `cut` and interval come from a curve through the answers
    to `checked` labelled documents, which are random ones unless some are `imported`. The draw
    `passed_over` some documents that the model would not file, as under the confidence `floor`;
    those `pending` now want a label, and count as errors.
    """

    target: float | None
    met: bool
    cut: float | None
    audited: int
    precision: float | None
    low: float | None
    high: float | None
    filed_share: float | None
    review_share: float | None
    lost_share: float | None
    more_labels: int | None
    categories: tuple[CategoryPrecision, ...] = ()
    estimated: bool = False
    checked: int = 0
    passed_over: int = 0
    pending: int = 0
    floor: float = 0.0
    imported: bool = False


@dataclass(frozen=True)
class Day:
    """A day's documents, by the model of that time. The figures are those of its `Drift`."""

    date: str
    documents: int
    changed: bool
    confidence: float | None
    filed_share: float
    new_share: float
    none_share: float
    shares: Mapping[str, float]


@dataclass(frozen=True)
class TrainingSummary:
    """What a project holds after `train`.

    `trained` is false if the model was up to date, or if there are no `categories` yet.
    `rechecks` counts the documents labelled none that this training sent back to review.
    `learning` says what the model was taught by, and what that was worth.
    """

    trained: bool
    examples: int
    rules: int
    pool: int
    dropped_rules: tuple[str, ...]
    facts: Mapping[str, Any] = field(default_factory=dict)
    categories: tuple[str, ...] = ()
    movement: Movement | None = None
    trust: Trust | None = None
    rechecks: int = 0
    learning: Learning = field(default_factory=Learning)
    stored: Stored = field(default_factory=Stored)
    machine_labels: int = 0


@dataclass(frozen=True)
class LearningPoint:
    """The micro F1 after so many answers in Review, on a fitted curve, with a 90% interval."""

    answers: int
    micro_f1: float
    low: float
    high: float


@dataclass(frozen=True)
class Sway:
    """The share of the answers that agreed with the guess, where it was `shown` and `hidden`."""

    shown: int
    hidden: int
    agreed_shown: float
    agreed_hidden: float
    beyond_chance: bool


@dataclass(frozen=True)
class Estimate:
    """How good a model is, by so many labelled `documents`; always answering the `commonest`
    category would get the `baseline`.

    They are `drawn` in Review, with so many `audited` among them; or the `audit`; or imported
    examples that were `held-out`, which may be no fair sample and so give no 90% `interval`. Micro
    F1 `is_accuracy` where each has one category. It doesn't rest on the `picked` examples, such as
    corrections, nor on the `unreached` texts that joined the pool after the last draw. The `curve`
    ends 100 answers ahead, which bring the `gain`.
    """

    source: Source
    documents: int
    micro_f1: float
    interval: tuple[float, float] | None
    commonest: str | None
    baseline: float
    is_accuracy: bool
    audited: int = 0
    picked: int = 0
    unreached: int = 0
    curve: tuple[LearningPoint, ...] = ()
    gain: float | None = None
    sway: Sway | None = None


@dataclass(frozen=True)
class Step:
    """The most useful thing to do next. `command` follows `fenlei`, with PROJECT for the path."""

    kind: Literal["start", "discover", "train", "recheck", "audit", "label", "measure", "classify"]
    reason: str
    command: str


@dataclass(frozen=True)
class CategoryCount:
    """In a tree, `path` has the short names from the top down to its own."""

    name: str
    examples: int
    rules: int
    parent: str | None = None
    path: tuple[str, ...] = ()
    is_leaf: bool = True


@dataclass(frozen=True)
class ProjectStatus:
    """`stale` says that `train` has something new to learn or judge.

    `trust` is None without a target and an audit. `evaluation` is that of `Project.quality`, where
    it takes no training to get. By it, `weak_categories` have a precision or recall under a half;
    the worst comes first. `learning` is that of the last training, under today's names.
    """

    categories: tuple[CategoryCount, ...]
    examples: int
    none_examples: int
    rules: int
    pool: int
    corrections: int
    audit: int
    rechecks: int
    settings: Mapping[str, Any]
    has_model: bool
    stale: bool
    trust: Trust | None
    evaluation: Evaluation | None
    evaluated_on: Source | None
    next_step: Step
    weak_categories: tuple[str, ...] = ()
    learning: Learning = field(default_factory=Learning)
    machine_labels: int = 0
    disagreements: int = 0
    columns: tuple[str, ...] = ()  # the documents' own, beside text and labels
    facts: Mapping[str, Any] = field(default_factory=dict)  # as in a `TrainingSummary`
    estimate: Estimate | None = None
    interval: tuple[float, float] | None = None  # the estimate's
    calibrated: bool | None = None


@dataclass(frozen=True)
class Quality:
    """Decisions on labelled documents that the deciding model never saw.

    By `drawn` ones, the measures and the curve are estimates for new texts like the pool's. Its
    counts and confusions are of the documents themselves, among which close calls are many.
    """

    source: Source
    documents: tuple[Document, ...]
    decisions: tuple[Decision, ...]
    evaluation: Evaluation
    curve: tuple[CoveragePoint, ...]
    estimate: Estimate

    def confusions(self) -> dict[tuple[str | None, str | None], list[int]]:
        """The places in `documents` for each true and given category; None is no category."""
        cells: dict[tuple[str | None, str | None], list[int]] = {}
        for place, document in enumerate(self.documents):
            for cell in confusion_matrix([document.labels or ()], [self.decisions[place]]):
                cells.setdefault(cell, []).append(place)
        return cells


@dataclass(frozen=True)
class ReviewItem:
    """A document to label; give `key` and `audit` back to `Project.answer`.

    An audit document has no `suggestion`, so that its label is unswayed; nor has one that wants a
    `second` answer. `recheck` names the new category that a document labelled none resembles, or
    the likelier part of a category that was split. `machine` is a machine's label that the model
    firmly contradicts. One that was drawn at random has its `probability`, and so its answer
    measures the model. On some of those the guess is `hidden`, to see whether guesses sway people.
    """

    key: str
    document: Document
    audit: bool
    suggestion: Decision | None = None
    recheck: str | None = None
    second: bool = False
    machine: Label | None = None
    probability: float | None = None
    hidden: bool = False


@dataclass(frozen=True)
class RuleMatch:
    """An excerpt, with the places of the keywords in it. `labels` is None in the pool."""

    excerpt: str
    offsets: tuple[Span, ...]
    labels: tuple[str, ...] | None


@dataclass(frozen=True)
class RulePreview:
    """A rule's matches among the documents `searched`.

    `fixes` and `breaks` are the examples that the model answers rightly only with the rule, and
    only without it, whether or not it is saved. What training would learn from it is not foreseen.
    """

    rule: str
    line: int
    searched: int
    example_matches: int
    pool_matches: int
    samples: tuple[RuleMatch, ...]
    fixes: tuple[MovedAnswer, ...]
    breaks: tuple[MovedAnswer, ...]


@dataclass(frozen=True)
class Shrinkage:
    """What a smaller model file loses. Each pair is of the whole model, then the small one.

    Of `compared` documents, `unchanged` keep their decision. They are the test examples, which
    give `evaluations` too, or else some of the project's own.
    """

    whole_size: int
    terms: tuple[int, int]
    compared: int
    unchanged: int
    confidence: tuple[float, float]
    evaluations: tuple[Evaluation, Evaluation] | None


@dataclass(frozen=True)
class Export:
    """A written model file. Sizes are in bytes."""

    size: int
    shrinkage: Shrinkage | None = None


@dataclass(frozen=True)
class Split:
    """A category's two `parts`, and how many of its examples are too `doubtful` for either.

    A proposal has no `change`.
    """

    parts: "tuple[Part, Part]"
    doubtful: int
    change: Change | None
