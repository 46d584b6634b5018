"""Many rows of a table at once, by columns. `documents` is how they would be read one by one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard

from fenlei.readers import limits
from fenlei.readers.columns import Columns, content_of
from fenlei.readers.rows import Reshaped
from fenlei.records import Document, TextColumns

if TYPE_CHECKING:
    from fenlei.arrays import Array
    from fenlei.strings import Strings


class Contents(NamedTuple):
    """What a model reads of a block's documents. Titles and URLs are empty where there are none."""

    ids: "Strings"
    texts: "Strings"
    titles: Sequence[str] = ()
    urls: Sequence[str] = ()


@dataclass(frozen=True)
class Block:
    """`strings` are the columns that hold only text, and `values` gives the cells of any."""

    reader: Columns | Reshaped
    header: Sequence[str]
    strings: Mapping[str, "Strings"]
    values: Callable[[str], list[Any]]
    unit: str  # the code that words a place
    places: "Array"
    first_row: int
    size: int  # in bytes

    def documents(self, most: int | None = None) -> list[Document]:
        cells = zip(self.places[:most].tolist(), *map(self.values, self.header), strict=False)
        return [
            self.reader.document(dict(zip(self.header, row, strict=True)), number, self.unit, place)
            for number, (place, *row) in enumerate(cells, self.first_row)
        ]

    def contents(self, prefix: str) -> Contents | None:
        """None unless each row is readable and all text. The `prefix` is for rows without an id."""
        from fenlei.strings import Strings

        if not is_plain(reader := self.reader):
            return None
        roles, titles = reader.roles, list[str]()
        names = TextColumns(roles.title, roles.texts).names
        if not self.strings.keys() >= {*names, roles.url} - {None}:
            return None
        texts = self.strings[names[0]]
        if roles.title or names[1:]:
            rows = zip(*(self.strings[name].tolist() for name in names), strict=True)
            found = [content_of(dict(zip(names, row, strict=True)), roles) for row in rows]
            texts, titles = Strings.of(a for a, _ in found), [b or "" for _, b in found]
        ids = self._ids(roles.id, reader.prefix or prefix)
        if ids is None or texts.sizes().max() > limits.DOCUMENT_BYTES:
            return None
        return Contents(ids, texts, titles, self.strings[roles.url].tolist() if roles.url else ())

    def _ids(self, name: str | None, prefix: str) -> "Strings | None":
        from fenlei.strings import Strings

        if name is None:
            numbers = range(self.first_row, self.first_row + len(self.places))
            return Strings.of([f"{prefix}{number}" for number in numbers])
        if (ids := self.strings.get(name)) is not None:
            return ids if ids.sizes().all() else None
        cells = self.values(name)
        return Strings.of(map(str, cells)) if {*map(type, cells)} == {int} else None


def is_plain(reader: Columns | Reshaped) -> TypeGuard[Columns]:
    """Whether every row has its text in the same columns."""
    return isinstance(reader, Columns) and not reader.results
