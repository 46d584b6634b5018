"""A column of texts as UTF-8 in one buffer, so that no text needs an object of its own."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, Self

import numpy as np

from fenlei.arrays import Array
from fenlei.display import encodable


class Strings:
    """Stretches of `data`, which is valid UTF-8. With `picks`, row n is the stretch `picks[n]`."""

    __slots__ = ("data", "ends", "picks", "starts")

    def __init__(self, data: Array, starts: Array, ends: Array, picks: Array | None = None) -> None:
        data.flags.writeable = False  # or numba would compile each kernel for both kinds of array
        self.data, self.starts, self.ends, self.picks = data, starts, ends, picks

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        """A lone surrogate becomes U+FFFD."""
        listed = list(texts)
        if (whole := "".join(listed)).isascii():
            return cls._cut(whole.encode(), listed)
        try:
            return cls.of_bytes(list(map(str.encode, listed)))
        except UnicodeError:
            return cls.of(map(encodable, listed))

    @classmethod
    def of_bytes(cls, encoded: Sequence[bytes]) -> Self:
        return cls._cut(b"".join(encoded), encoded)

    @classmethod
    def of_arrow(cls, column: Any) -> Self:
        """Of an array of strings; a null is empty."""
        kind = np.int64 if column.type == "large_string" else np.int32
        _, offsets, data = column.buffers()
        bounds = np.frombuffer(offsets, kind)[column.offset :][: len(column) + 1].astype(np.int64)
        data, bounds = np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]
        return cls(data, bounds[:-1], bounds[1:])

    @classmethod
    def _cut(cls, whole: bytes, parts: Sequence[str | bytes]) -> Self:
        bounds = np.fromiter(accumulate(map(len, parts), initial=0), np.int64, len(parts) + 1)
        return cls(np.frombuffer(whole, np.uint8), bounds[:-1], bounds[1:])

    def __reduce__(self) -> tuple[Any, ...]:
        return Strings, (self.data, self.starts, self.ends, self.picks)

    def __len__(self) -> int:
        return len(self.starts if self.picks is None else self.picks)

    def __getitem__(self, rows: slice | Array) -> "Strings":
        """No text is copied."""
        if self.picks is not None:
            return Strings(self.data, self.starts, self.ends, self.picks[rows])
        if isinstance(rows, slice):
            return Strings(self.data, self.starts[rows], self.ends[rows])
        return Strings(self.data, self.starts, self.ends, rows)

    def distinct(self) -> "Strings":
        """The stretches themselves."""
        return Strings(self.data, self.starts, self.ends)

    def places(self) -> Array:
        """Each row's among them."""
        return np.arange(len(self.starts)) if self.picks is None else self.picks

    def spans(self) -> tuple[Array, Array]:
        """Where each row starts, and where it ends."""
        if self.picks is None:
            return self.starts, self.ends
        return self.starts[self.picks], self.ends[self.picks]

    def sizes(self) -> Array:
        starts, ends = self.spans()
        return np.asarray(ends - starts)

    def encoded(self) -> Iterator[bytes]:
        starts, ends = self.spans()
        low = int(starts.min(initial=len(self.data)))
        data = self.data[low : ends.max(initial=0)].tobytes()
        return map(data.__getitem__, map(slice, (starts - low).tolist(), (ends - low).tolist()))

    def tolist(self) -> list[str]:
        if self.picks is None or len(self.picks) <= len(self.starts):
            return list(map(bytes.decode, self.encoded()))
        return list(np.fromiter(self.distinct().tolist(), object)[self.picks].tolist())

    def replaced(self, rows: Array, others: "Strings") -> "Strings":
        pool, (picks, new) = pooled([self, others])
        picks[rows] = new
        return pool[picks]


def pooled(columns: Sequence[Strings], slack: int = 0) -> tuple[Strings, list[Array]]:
    """The stretches of them all in one buffer, with `slack` after it, and each column's picks."""
    buffers = {id(column.data): column.data for column in columns}
    shifts = dict(zip(buffers, accumulate(map(len, buffers.values()), initial=0), strict=False))
    tables = {id(column.starts): column for column in columns}
    sizes = (len(column.starts) for column in tables.values())
    firsts = dict(zip(tables, accumulate(sizes, initial=0), strict=False))
    pool = Strings(
        np.concatenate([*buffers.values(), np.zeros(slack, np.uint8)]),
        np.concatenate([own.starts + shifts[id(own.data)] for own in tables.values()]),
        np.concatenate([own.ends + shifts[id(own.data)] for own in tables.values()]),
    )
    return pool, [own.places() + firsts[id(own.starts)] for own in columns]
