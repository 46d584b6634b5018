"""A column of texts as UTF-8 in one buffer, so that no text needs an object of its own."""

from collections.abc import Iterable, Sequence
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

    def narrowed(self) -> "Strings":
        """Without the stretches and the data that lie around its rows, unless rows share them."""
        if self.picks is not None and len(self.picks) > len(self.starts):
            return self
        starts, ends = self.spans()
        low = starts.min(initial=len(self.data))
        return Strings(self.data[low : ends.max(initial=0)], starts - low, ends - low)

    def encoded(self) -> list[bytes]:
        own = self.narrowed()
        data, (starts, ends) = own.data.tobytes(), own.spans()
        return [data[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def tolist(self) -> list[str]:
        if (own := self.narrowed()).picks is None:
            return list(map(bytes.decode, own.encoded()))
        return list(np.fromiter(own.distinct().tolist(), object)[own.picks].tolist())

    def replaced(self, rows: Array, others: "Strings") -> "Strings":
        pool, (picks, new) = pooled([self, others])
        picks[rows] = new[: len(others)]
        return pool[picks]


def pooled(columns: Sequence[Strings], slack: int = 0) -> tuple[Strings, Array]:
    """The stretches of them all in one buffer, with `slack` after it, and each column's picks.

    Those are a row each, as long as the first column.
    """
    tables = {id(column.starts): column for column in columns}
    shifts = accumulate((len(own.data) for own in tables.values()), initial=0)
    spans = [
        (own.starts + n, own.ends + n) for own, n in zip(tables.values(), shifts, strict=False)
    ]
    firsts = dict(zip(tables, accumulate((len(a) for a, _ in spans), initial=0), strict=False))
    data = np.concatenate([*(own.data for own in tables.values()), np.zeros(slack, np.uint8)])
    picks = np.empty((len(columns), len(columns[0])), np.intp)
    for own, row in zip(columns, picks, strict=True):
        np.add(own.places(), firsts[id(own.starts)], out=row[: len(own)])
    return Strings(data, *map(np.concatenate, zip(*spans, strict=True))), picks
