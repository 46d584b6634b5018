"""Parts made by the workers of a Dask scheduler."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker

from fenlei.batch.part_maker import PartMaker, Report
from fenlei.batch.shards import Shard
from fenlei.errors import FenleiError, FenleiWarning, warn
from fenlei.messages import Message, message_of
from fenlei.text.compiling import prefer_kernels
from fenlei.writers.split import fingerprint


class _Delivery(WorkerPlugin):  # type: ignore[misc]
    """The scheduler hands a plugin to each worker once, also to one that joins later."""

    def __init__(self, maker: PartMaker) -> None:
        self.maker = maker


def _make(shard: Shard, delivery: str) -> tuple[Report, list[str]]:
    """With fenlei's warnings, for the process that the user sees."""
    prefer_kernels()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default", FenleiWarning)
        report = get_worker().plugins[delivery].maker(shard)
    return report, [message_of(each.message) for each in caught if each.category is FenleiWarning]


def make_on_cluster(maker: PartMaker, shards: Sequence[Shard], address: str) -> Iterator[Report]:
    """Reports as they come. The part of a worker that dies goes to another."""
    # A rerun into the same folder replaces the delivery that a killed client left behind.
    delivery = f"fenlei-{fingerprint(maker.folder.location)}"
    with _connected(address) as client:
        if not client.nthreads():
            warn(Message("batch.no_workers", address=address))
        _deliver(client, maker, delivery)
        try:
            futures = client.map(_make, shards, delivery=delivery, pure=False)
            waiting = dict(zip(futures, shards, strict=True))
            for future in as_completed(futures, loop=client.loop):
                yield _report(future, waiting.pop(future), address)
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(delivery)


def _connected(address: str) -> Any:
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FenleiError(Message("batch.no_scheduler", address=address, cause=error)) from error


def _deliver(client: Any, maker: PartMaker, name: str) -> None:
    try:
        client.register_plugin(_Delivery(maker), name=name)
    except Exception as error:  # Whatever a worker raised comes back as it is.
        raise FenleiError(Message("batch.cant_load", cause=repr(error))) from error


def _report(future: Any, shard: Shard, address: str) -> Report:
    try:
        report, messages = future.result()
    except KilledWorker:
        fault = Message("batch.workers_died", location=shard.location)
        return Report(shard.location, {}, fault=fault)
    except Exception as error:
        raise FenleiError(Message("batch.broke_off", address=address, cause=repr(error))) from error
    for message in messages:
        warn(message)
    return Report(*report)
