"""The bodies of /v1. They are public: a field may be added, but none removed or changed."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from fenlei import records
from fenlei.project import results
from fenlei.training.report import SourceKind

MOST_TEXTS = 10_000
MOST_SCORES = 10_000
WHY = "Add the evidence for the decision."
TOP = "How many scores to give."
FALL_BACK = "Give the deepest category that is at least so probable; where none is, review."
PATH_SEPARATOR = "Labels are paths, joined by this; empty unsets it."
FIELDS = (
    "Its other columns, for a model that reads them; `url` is its address. "
    "An empty text is read from the model's `text_columns` among them."
)

Cell = str | int | float | bool | None
Fields = dict[str, Cell | list[Cell]]
Warnings = Annotated[
    list[str], Field(description="What you should know, though the work was done.")
]


class Body(BaseModel):
    """A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", strict=True)


def document(text: str, fields: Fields | None, labels: list[str] | None = None) -> records.Document:
    url = (fields or {}).get("url")
    named = None if labels is None else tuple(labels)
    return records.Document(text, None, named, None, url if isinstance(url, str) else None, fields)


def _sample(**body: Any) -> ConfigDict:
    """Or the API's page makes one up from every field, and they don't fit each other."""
    return ConfigDict(json_schema_extra={"examples": [body]})


class _Asking(Body):
    why: bool = Field(False, description=WHY)
    top: int = Field(5, ge=1, le=MOST_SCORES, description=TOP)
    fall_back: float | None = Field(None, ge=0, le=1, description=FALL_BACK, examples=[0.8])


class Texts(_Asking):
    model_config = _sample(texts=["球队赢得比赛", "银行下调利率"], why=False, top=5)

    texts: list[str] = Field(max_length=MOST_TEXTS)
    fields: list[Fields] | None = Field(None, description=f"For each text: {FIELDS.lower()}")

    @model_validator(mode="after")
    def _has_fields_for_each(self) -> Self:
        if self.fields is not None and len(self.fields) != len(self.texts):
            raise ValueError(
                f"there are {len(self.texts)} texts, but fields for {len(self.fields)}"
            )
        return self


class Text(_Asking):
    model_config = _sample(text="球队赢得比赛", why=False, top=5)

    text: str
    fields: Fields | None = Field(None, description=FIELDS)


class Decision(BaseModel):
    id: str = Field(description="The text's place in the request, counting from 1.")
    status: records.Status
    labels: list[str] = Field(description="Its categories or, under review, the best guess.")
    confidence: float
    calibrated: bool
    source: records.Source
    scores: dict[str, float] = Field(description="Probabilities, best first.")
    why: records.Why | None = Field(None, description="Its offsets count code points.")
    error: str | None = Field(None, description="Why no text could be read.")
    paths: list[list[str]] | None = Field(
        None, description="In a tree, from the top to each label."
    )
    parent_scores: dict[str, float] | None = Field(
        None, description="The probabilities of the categories above the labels."
    )
    warnings: list[str] | None = Field(None, description="With one text: columns that it lacks.")


class Decisions(BaseModel):
    decisions: list[Decision]
    warnings: list[str] | None = Field(None, description="Columns that all the texts lack.")


class Example(Body):
    text: str = Field(examples=["球队赢得比赛"])
    labels: list[str] = Field(description="Empty for none of the categories.", examples=[["体育"]])
    fields: Fields | None = Field(None, description=FIELDS)


class _Authored(Body):
    by: str | None = Field(
        None, description="The author, unchecked. By default the server's login name."
    )


class Examples(_Authored):
    examples: list[Example] = Field(max_length=MOST_TEXTS)


class Counts(BaseModel):
    new: int
    changed: int
    unchanged: int
    repeated: int = Field(description="Further rows for a text of this request.")


class Taught(BaseModel):
    taught: int = Field(description="The texts that something was stored for.")
    stored: Counts
    new_categories: list[str] = Field(description="Those that the model last trained lacks.")
    warnings: Warnings


class Rules(Body):
    text: str = Field(description="One rule a line.", examples=["比赛 or 冠军 -> 体育"])


class EditedRules(Rules):
    base: str | None = Field(
        None, description="The text that your edit began from. Others' changes since then stay."
    )


class Saved(BaseModel):
    changed: bool
    warnings: Warnings


class Edited(Saved):
    change: int | None = Field(description="Its number, to undo it by.")


class Reviewer(_Authored):
    client: str = Field("", max_length=100, description="Tells one author's programs apart.")


class Wanted(Reviewer):
    skip: list[str] = Field([], max_length=MOST_TEXTS, description="Keys not to give.")
    only: Literal["audit", "teach"] | None = None
    ranking: bool = Field(False, description="With a suggestion, rank all the categories.")


class Evidence(BaseModel):
    """As much of a decision's `why` as a person reads."""

    category: str | None
    terms: list[records.TermShare] = Field(description="The strongest for it, then against it.")
    sentence: str | None
    rules: list[records.FiredRule]


class GivenAnswer(BaseModel):
    by: str | None
    time: str | None
    labels: list[str]


class ReviewItem(BaseModel):
    key: str
    text: str
    id: str | None
    url: str | None
    audit: bool = Field(description="It is for the audit. Give this back with the answer.")
    second: bool = Field(description="Someone else has answered it, and it is for two people.")
    recheck: str | None = Field(description="It was labelled none, and resembles this category.")
    suggestion: Decision | None = Field(description="The model's, where it may be shown.")
    probability: float | None = Field(description="With which it was drawn, if at random.")
    hidden: bool = Field(description="The suggestion is withheld, to see whether it sways people.")
    evidence: Evidence | None = Field(description="For the suggestion.")
    ranking: list[str] | None = Field(description="If you asked for it: likeliest first.")
    was: list[str] | None = Field(description="Its labels so far, in a recheck.")
    machine: GivenAnswer | None = Field(description="A machine label that the model contradicts.")
    fields: list[tuple[str, Any]] = Field(description="The name and cell of its first columns.")


class NextItem(BaseModel):
    item: ReviewItem | None = Field(description="Null if no document is left for you.")
    held: int = Field(0, description="With no item: so many are with other reviewers.")


class Settlement(_Authored):
    key: str
    labels: list[str] = Field(description="Empty for none of the categories.")


class Answer(Reviewer, Settlement):
    audit: bool = False


class Retraction(Reviewer):
    key: str | None = Field(None, description="The document; by default that of the last answer.")


class Answered(Edited):
    disputed: bool = Field(description="Another's label stands, and differs.")


class Overlap(Body):
    share: float = Field(ge=0, le=1)


class Disagreement(BaseModel):
    key: str
    text: str
    answers: list[GivenAnswer] = Field(description="The first stands until it is settled.")


class Team(BaseModel):
    authors: list[results.AuthorCount]
    agreements: list[results.Agreement]
    disagreements: list[Disagreement]
    overlap: float


class TrainingRequest(Body):
    """The project remembers these. One that is left out keeps its last value."""

    precision: float | None = Field(
        None, ge=0, lt=1, description="File only what the audit shows to meet this; 0 unsets it."
    )
    estimated_precision: float | None = Field(
        None, ge=0, lt=1, description="In place of `precision`: file at once, by an estimate."
    )
    fall_back: bool | None = Field(None, description="Meet the precision with parents if need be.")
    path_separator: str | None = Field(None, max_length=10, description=PATH_SEPARATOR)
    evidence_columns: list[str] | None = Field(
        None, max_length=100, description="The documents' columns whose values are evidence."
    )
    other: bool | None = Field(None, description="The pool holds topics that no category covers.")
    fine_tune: bool | None = Field(None, description="Tune an encoder as a teacher, in minutes.")
    multi_label: bool | None = Field(None, description="A document may have several categories.")
    vectors: Literal["", "default", "auto", "zh", "en", "ko", "ja"] | None = Field(
        None,
        description="Word vectors, downloaded once: `default` where they help; empty for none.",
    )


class Contribution(BaseModel):
    """A kind of knowledge beside the examples."""

    kind: SourceKind
    weight: float = Field(description="From 0, left out of learning, to 1, as much as usual.")
    before: float | None = Field(
        description="Without it, on held-out examples: for rules, names and the encoder the "
        "accuracy of the first guess, and else the model's micro F1. Null if not measured."
    )
    after: float | None = Field(description="The same, with it.")


class Learning(BaseModel):
    held_out: int = Field(description="Examples that checked the sources; 0 if there are too few.")
    sources: list[Contribution]
    starved: list[str] = Field(description="Categories that get next to no documents.")
    wants_vectors: bool = Field(description="Word vectors would probably help.")
    missing_vectors: str | None = Field(description="Their language, if no table could be had.")
    wants_tuning: bool = Field(description="Fine-tuning would probably help.")


class Training(BaseModel):
    state: Literal["idle", "running", "done", "failed"]
    stage: str | None = Field(description="For people to read; the names may change.")
    done: int = Field(description="Steps of this stage.")
    total: int | None
    warnings: Warnings
    error: str | None
    learning: Learning | None = Field(description="What the model was taught by, once it is done.")


class Status(BaseModel):
    read_only: bool = Field(description="An exported model is; its counts are null.")
    has_model: bool
    stale: bool = Field(description="Training has something new to learn.")
    categories: list[str]
    multi_label: bool
    text_columns: list[str] = Field(description="Those that it remembers from its last table.")
    examples: int | None
    rules: int | None
    pool: int | None
    corrections: int | None = Field(description="Examples taught since the last training.")


class Health(BaseModel):
    status: Literal["ok"]


class Problem(BaseModel):
    error: str = Field(description="What is wrong, and the way out.")
    line: int | None = Field(None, description="Of a faulty rule, counting from 1.")
    column: int | None = None
