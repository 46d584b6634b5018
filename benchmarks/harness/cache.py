"""A work folder outside the repository, for unpacked archives and the peers' accuracy."""

import hashlib
import json
import os
import sqlite3
import tarfile
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fenlei.files import replacing


def work_folder() -> Path:
    default = Path(tempfile.gettempdir()) / "fenlei-benchmarks"
    folder = Path(os.environ.get("FENLEI_BENCHMARK_CACHE", default))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def remembered(key: object, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """`compute()`, once for each `key`, which is anything that JSON holds. Never for timings."""
    path = work_folder() / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:24]}.json"
    if not path.exists():
        result = compute()
        with replacing(path) as draft:
            draft.write_text(json.dumps(result))
    stored: dict[str, Any] = json.loads(path.read_text())
    return stored


def unpacked(archive: Path) -> Path:
    """The folder `NAME` that `NAME.tar.xz` holds, unpacked once."""
    name = archive.name.partition(".")[0]
    folder = work_folder() / f"{name}-{hashlib.sha256(archive.read_bytes()).hexdigest()[:12]}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=work_folder()) as draft, tarfile.open(archive) as tar:
            tar.extractall(draft, filter="data")
            with suppress(OSError):  # another process was quicker
                (Path(draft) / name).rename(folder)
    return folder


class DiskCache:
    """The vectors of earlier runs."""

    def __init__(self) -> None:
        self._file = sqlite3.connect(work_folder() / "vectors.sqlite", timeout=60)
        self._file.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")

    def get_many(self, keys: Sequence[bytes]) -> Mapping[bytes, bytes]:
        query = "SELECT key, vector FROM vectors WHERE key = ?"
        return dict(row for key in keys for row in self._file.execute(query, (key,)))

    def put_many(self, vectors: Mapping[bytes, bytes]) -> None:
        with self._file:
            self._file.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())
