"""Many files into a folder, a part for each, in a way that can be stopped and run again."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import count
from typing import TYPE_CHECKING, Any

from fenlei.batch.executor import in_order
from fenlei.batch.folder import RECORDS, Folder
from fenlei.batch.job import Job
from fenlei.batch.options import Options, Summary
from fenlei.batch.part_maker import RUN_RECORD, PartMaker, Report
from fenlei.batch.shards import Shard, located, shards_of
from fenlei.errors import InputError, StorageError
from fenlei.extras import require
from fenlei.files import PathLike
from fenlei.json_io import json_line, loads
from fenlei.messages import Message, message_of
from fenlei.progress import Progress, quiet
from fenlei.writers import choose_format, refuse_input

if TYPE_CHECKING:
    from fenlei.model import Model


def classify_files(
    model: "Model",
    inputs: Iterable[PathLike],
    folder: PathLike,
    options: Options | None = None,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress = quiet,
) -> Summary:
    """Write a part in `folder` for each file among `inputs`: paths, folders, patterns or URLs.

    The work is done by up to `jobs` threads (by default, all cores), or by the Dask
    scheduler at the address `cluster`. Parts that an earlier call finished are skipped; if the
    model, the options or their inputs have changed since, `StorageError` is raised. An input that
    can't be read is noted in the summary's `failed`, and the next call tries it again.
    """
    if isinstance(inputs, str | os.PathLike):
        raise TypeError("Give a list of inputs, even for one: [path].")
    if cluster:
        require("distributed", "cluster", Message("batch.cluster"))
    options = options or Options()
    options = replace(options, format=choose_format(None, options.format))
    maker = PartMaker(Job(model, options, several=True), Folder(located(os.fspath(folder))))
    summary = Summary()
    shards = _find_shards([os.fspath(each) for each in inputs], maker.folder, summary)
    _claim(maker)
    left = _unfinished(maker, shards, summary)
    done, monitor = count(summary.skipped), maker.job.new_monitor()

    def advance() -> None:
        progress(Message("stages.classifying_files"), next(done), len(shards))

    advance()
    read: list[str] = []
    try:
        for report in _reports(maker, left, jobs, cluster, advance):
            _add(report, summary)
            read += report.read
            for sample in report.samples:
                monitor.add(sample)
    finally:
        maker.folder.sweep()
    summary.failed = dict(sorted(summary.failed.items()))
    summary.notes += monitor.notes()
    summary.read = sorted(read)
    return summary


def _find_shards(sources: Sequence[str], folder: Folder, summary: Summary) -> list[Shard]:
    refuse_input(folder.location, sources)
    shards: dict[str, Shard] = {}
    for source in sources:
        try:
            shards |= {shard.location: shard for shard in shards_of(source)}
        except InputError as error:
            summary.failed[source] = message_of(error)
    inside = (f"{folder.location}/", folder.location + os.sep)
    if own := [location for location in shards if location.startswith(inside)]:
        raise StorageError(Message("batch.holds_input", folder=folder.location, name=own[0]))
    return list(shards.values())


def _claim(maker: PartMaker) -> None:
    """Note the model and the settings in a new folder, or check them against an old one's."""
    from fenlei.model.model import model_digest

    folder, settings = maker.folder, asdict(maker.job.options)
    settings |= settings.pop("reading") | {"keep": sorted(set(maker.job.options.keep))}
    del settings["overwrite"], settings["known"], settings["categories"]
    digest = model_digest(maker.job.model)
    wanted: dict[str, Any] = loads(json_line({"model": digest, **settings}))
    if (stored := folder.read_record(RUN_RECORD)) is None:
        if any(not name.startswith(".") for name in folder.names()):
            raise StorageError(Message("batch.foreign_folder", folder=folder.location))
        folder.write_record(RUN_RECORD, wanted)
    elif changes := [
        Message("batch.other_model")
        if name == "model"
        else Message("batch.other_setting", name=name, was=repr(was), now=repr(wanted.get(name)))
        for name, was in ({"language": "en"} | stored).items()  # older folders name none
        if was != wanted.get(name)
    ]:
        raise StorageError(Message("batch.other_run", folder=folder.location, changes=changes))


def _unfinished(maker: PartMaker, shards: Sequence[Shard], summary: Summary) -> list[Shard]:
    """The inputs that still need a part, largest first. The others go into `summary`."""
    folder, left, changed = maker.folder, [], []
    present, recorded = set(folder.names()), set(folder.names(RECORDS))
    for shard in shards:
        part = maker.part_name(shard)
        record = folder.read_record(shard.name) if f"{shard.name}.json" in recorded else None
        if not record or record["files"] != (
            len(folder.names(part)) if maker.job.options.split else part in present
        ):
            left.append(shard)
        elif (record["size"], record["version"]) != (shard.size, shard.version):
            changed.append(shard)
        else:
            summary.skipped += 1
            _add(Report(shard.location, record["statuses"], record["kept"]), summary)
    if changed:
        more = Message("batch.more_changed", count=len(changed) - 1) if changed[1:] else ""
        raise StorageError(
            Message(
                "batch.changed",
                location=changed[0].location,
                more=more,
                part=maker.part_name(changed[0]),
                folder=folder.location,
            )
        )
    return sorted(left, key=lambda shard: -shard.size)


def _reports(
    maker: PartMaker,
    shards: Sequence[Shard],
    jobs: int | None,
    cluster: str | None,
    advance: Callable[[], None],
) -> Iterator[Report]:
    if cluster and shards:
        from fenlei.batch.cluster import make_on_cluster

        for report in make_on_cluster(maker, shards, cluster):
            advance()
            yield report
        return
    stop = threading.Event()

    def make(shard: Shard) -> Report:
        report = maker(shard, stop.is_set)
        advance()
        return report

    try:
        yield from in_order(make, shards, jobs, window=len(shards))
    finally:
        stop.set()


def _add(report: Report, summary: Summary) -> None:
    summary.statuses += Counter(report.statuses)
    summary.kept += report.kept
    if report.fault is None:
        summary.parts += 1
    else:
        summary.failed[report.location] = report.fault
