"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fenlei.errors import StorageError
from fenlei.messages import Message

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Give a draft path to write; it takes the place of `path` only if the block succeeds."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise StorageError(Message("common.not_a_file", path=path))
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.part")
    try:
        draft.touch()
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise StorageError(
            Message("common.cant_write", path=path, cause=error.strerror or error)
        ) from error
    finally:
        draft.unlink(missing_ok=True)
