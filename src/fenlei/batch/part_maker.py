"""One input file to its part, in whichever thread or host takes it.

A part's record is written after the part. Whoever makes a part makes the same bytes under the same
name, so one that is made twice does no harm.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from fenlei.batch.folder import RECORDS, Folder
from fenlei.batch.inputs import Item, batches, first_row, is_url, read_input, read_remote
from fenlei.batch.job import Job
from fenlei.batch.shards import Shard
from fenlei.errors import FenleiError, StorageError
from fenlei.messages import Message, message_of
from fenlei.readers.columns import columns_read
from fenlei.records import Document
from fenlei.writers import OverwritePolicy

if TYPE_CHECKING:
    from fenlei.model.monitor import DriftSample

RUN_RECORD = "run"


class Report(NamedTuple):
    """What became of one input."""

    location: str
    statuses: dict[str, int]
    kept: int = 0
    fault: str | None = None
    samples: Sequence["DriftSample"] = ()
    read: Sequence[str] = ()  # which columns


@dataclass(frozen=True)
class PartMaker:
    """All that a worker needs to turn any input into its part."""

    job: Job
    folder: Folder

    def __call__(self, shard: Shard, is_stopped: Callable[[], bool] = bool) -> Report:
        try:
            return self._make(shard, is_stopped)
        except FenleiError as error:
            return Report(shard.location, {}, fault=message_of(error))
        except Exception as error:  # A long run outlasts whatever one file does to a library.
            return Report(shard.location, {}, fault=f"{shard.location}: {error!r}")

    def part_name(self, shard: Shard) -> str:
        options = self.job.options
        return shard.name if options.split else f"{shard.name}.{options.format}"

    def _make(self, shard: Shard, is_stopped: Callable[[], bool]) -> Report:
        faults: list[str] = []
        seen: list[DriftSample] = []
        firsts: list[Document] = []

        def items() -> Iterator[Item]:
            read = read_remote if is_url(shard.location) else read_input
            for name, found in read(shard.location, self.job.reading):
                if is_stopped():  # nothing else ends a thread
                    raise CancelledError
                # Readers report the loss of a whole file, or of its rest, under the file's name.
                if isinstance(found, Document) and found.error and found.id == name:
                    faults.append(found.error)
                firsts.extend([] if firsts else first_row(found))
                yield name, found

        if self.folder.read_record(RUN_RECORD) is None:
            raise StorageError(
                Message("batch.unshared", location=shard.location, folder=self.folder.location)
            )
        name = self.part_name(shard)
        policy = OverwritePolicy((), self.job.options.overwrite, self.job.model.categories)
        self.folder.remove(f"{RECORDS}/{shard.name}.json")
        with self.folder.drafts() as drafts:
            draft = drafts / name
            summary = self.job.write(map(self.job, batches(items())), draft, note=seen.append)
            if self.job.options.split:
                for stale in {*self.folder.names(name)} - {path.name for path in draft.iterdir()}:
                    self.folder.remove(f"{name}/{stale}")
            files = sorted(draft.iterdir()) if draft.is_dir() else [draft]
            for path in files:
                self.folder.publish(path, path.relative_to(drafts).as_posix(), policy)
        fault = next(iter(faults), None)
        report = Report(shard.location, dict(summary.statuses), summary.kept, fault, seen)
        report = report._replace(read=columns_read(firsts, labelled=False))
        if not faults:
            counts = {"statuses": report.statuses, "kept": report.kept, "files": len(files)}
            self.folder.write_record(shard.name, shard._asdict() | counts)
        return report
