"""`fenlei classify`."""

import atexit
import gc
import os
import sys
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from typer import BadParameter, Option

from fenlei.cli import console
from fenlei.cli.console import joined, progress_bar, say_lines, t
from fenlei.cli.help import Command, Sections
from fenlei.cli.language_model import cascade_of, reported, takes_language_model
from fenlei.cli.parameters import Count, DryRun, Inputs, ModelPath, Overwrite, Probability, Texts
from fenlei.cli.reading import (
    reads_documents,
)
from fenlei.errors import FenleiError

if TYPE_CHECKING:
    from fenlei.batch import Options, Summary
    from fenlei.model import Model
    from fenlei.pretrained.language_model import LanguageModel
    from fenlei.project.llm.cascade import Cascade
    from fenlei.readers import ReadOptions
    from fenlei.records import Document

Format = Literal["jsonl", "csv", "xlsx", "parquet", "table"]
_MOST_FILES = 10  # whose columns are named


class Classify(Command):
    sections: ClassVar[Sections] = {
        "results": "output texts why output_format top fields fall_back overwrite",
        "selecting": "keep min_confidence split",
        "large": "jobs parts cluster",
        "language_model": "url name ask_below max_questions dry_run parallel timeout request",
    }


@takes_language_model
@reads_documents
def classify(
    model: ModelPath,
    inputs: Inputs = None,
    texts: Texts = None,
    output: Annotated[str | None, Option("--output", "-o", metavar="FILE|FOLDER/")] = None,
    overwrite: Overwrite = False,
    output_format: Annotated[Format | None, Option("--format")] = None,
    why: Annotated[bool, Option("--why")] = False,
    top: Count = None,
    fall_back: Probability = None,
    fields: Annotated[bool, Option("--fields")] = False,
    keep: Annotated[list[str] | None, Option(metavar="CATEGORY")] = None,
    min_confidence: Probability = None,
    split: Annotated[bool, Option("--split")] = False,
    parts: Annotated[bool, Option("--parts")] = False,
    jobs: Count = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS")] = None,
    ask_below: Probability = None,
    max_questions: Annotated[int, Option(min=0, metavar="N")] = 1000,
    dry_run: DryRun = False,
    *,
    reading: "ReadOptions",
    language_model: "LanguageModel | None",
) -> None:
    gc.set_threshold(200_000)  # Imports and batches make many objects, and few cycles.
    from fenlei.batch import Options
    from fenlei.writers import choose_format

    if not (inputs or texts) and sys.stdin.isatty():
        raise BadParameter(t("cli.classify.no_input"))
    sources = inputs or ([] if texts else ["-"])
    path = None if output == "-" else output
    parts = parts or cluster is not None or (not split and _is_folder(path))
    if (parts or split) and not path:
        raise BadParameter(t("cli.classify.no_folder"))
    if split and (why or fields or output_format not in (None, "jsonl")):
        raise BadParameter(t("cli.classify.split_alone"))
    if parts and (texts or "-" in sources):
        raise BadParameter(t("cli.classify.parts_of_files"))
    if parts and ask_below is not None:
        raise BadParameter(t("cli.classify.parts_unasked"))
    cascade = cascade_of(model, language_model, ask_below, max_questions, dry_run)
    chosen = choose_format(path, output_format or ("jsonl" if parts or split else None))
    options = Options(
        format=chosen,
        why=why,
        top=top or Options.top,
        top_columns=top is not None,
        fields=fields,
        keep=keep or (),
        min_confidence=min_confidence,
        split=split,
        reading=reading,
        # JSON Lines have no wording, so their parts go on under any locale.
        language="en" if chosen == "jsonl" else console.language,
        overwrite=overwrite,
    )
    atexit.register(gc.freeze)  # A last collection, of all that numba loads, would be slow.
    if parts and path:
        _to_parts(model, sources, path, options, fall_back, jobs, cluster)
    else:
        with reported(cascade):
            _to_stream(model, sources, texts or [], path, options, fall_back, jobs, cascade)


def _is_folder(path: str | None) -> bool:
    return path is not None and (path.endswith(("/", os.sep)) or os.path.isdir(path))  # noqa: PTH112


def _loaded(model: Path, fall_back: float | None) -> "Model":
    from fenlei.model.model import falling_back
    from fenlei.project import load

    return falling_back(load(model), fall_back)


def _to_stream(
    model: Path,
    sources: Sequence[str],
    texts: Sequence[str],
    path: str | None,
    options: "Options",
    fall_back: float | None,
    jobs: int | None,
    cascade: "Cascade | None",
) -> None:
    from fenlei.batch.inputs import is_url
    from fenlei.batch.job import Job
    from fenlei.batch.stream import outcomes
    from fenlei.project.current.loading import overwrite_policy
    from fenlei.readers.columns import columns_read
    from fenlei.writers import refuse_input

    if path is not None:
        if is_url(path):
            raise BadParameter(t("cli.classify.url_output"))
        refuse_input(path, [model, *sources])
    losses: list[str] = []
    firsts: list[Document] = []
    shown = bool(sources) and (path is not None or not sys.stdout.isatty())
    with progress_bar(shown) as progress:
        job = Job(_loaded(model, fall_back), options, several=len(sources) + bool(texts) > 1)
        if cascade:
            job, jobs = replace(job, revise=partial(cascade.revised, progress=progress)), 1
        if cascade and cascade.dry_run:
            deque(outcomes(job, jobs, sources, texts, losses), 0)
            return
        monitor, policy = (
            job.new_monitor(),
            overwrite_policy(model, job.model, sources, options.overwrite),
        )
        decided = outcomes(job, jobs, sources, texts, losses, firsts)
        summary = job.write(decided, path, progress, monitor.add, policy)
    read = columns_read(firsts, labelled=False)
    say_lines([*read, *[_tally(summary, options)] * bool(sources), *monitor.notes()])
    if losses:
        more = t("cli.classify.lost_more", count=len(losses) - 1) * (len(losses) > 1)
        raise FenleiError(joined(t("cli.classify.lost"), more, losses[0]))


def _to_parts(
    model: Path,
    sources: Sequence[str],
    folder: str,
    options: "Options",
    fall_back: float | None,
    jobs: int | None,
    cluster: str | None,
) -> None:
    from fenlei.batch import classify_files

    if cluster:
        import logging

        # Dask logs a traceback for a lost scheduler, of which the user gets a plain message.
        logging.getLogger("distributed.client").addFilter(lambda record: not record.exc_info)
    with progress_bar() as progress:
        loaded = _loaded(model, fall_back)
        summary = classify_files(
            loaded, sources, folder, options, jobs=jobs, cluster=cluster, progress=progress
        )
    say_lines(t("cli.classify.failed", fault=fault) for fault in summary.failed.values())
    earlier = t("cli.classify.earlier", count=summary.skipped) * bool(summary.skipped)
    finished = t("cli.classify.parts", count=summary.parts, folder=folder, earlier=earlier)
    say_lines(
        [*summary.read[:_MOST_FILES], joined(finished, _tally(summary, options)), *summary.notes]
    )
    if summary.failed:
        raise FenleiError(t("cli.classify.retry", count=len(summary.failed)))


def _tally(summary: "Summary", options: "Options") -> str:
    counts = {name: summary.statuses[name] for name in ("filed", "review", "none", "unreadable")}
    tally = t("cli.classify.tally", count=summary.statuses.total(), **counts)
    return joined(tally, t("cli.classify.kept", count=summary.kept) * options.selective)
