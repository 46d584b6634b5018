"""Many rows of a table at once, by columns. `documents` is how they would be read one by one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fenlei.readers import limits
from fenlei.readers.columns import Columns
from fenlei.readers.rows import Reshaped
from fenlei.records import Document

if TYPE_CHECKING:
    from fenlei.arrays import Array
    from fenlei.strings import Strings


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

    def ids_and_texts(self, prefix: str) -> "tuple[Strings, Strings] | None":
        """None unless that is all of each document. The `prefix` is for rows without an id."""
        from fenlei.strings import Strings

        if not is_plain(reader := self.reader):
            return None
        assert isinstance(reader, Columns)
        texts, name = self.strings.get(reader.roles.texts[0]), reader.roles.id
        if texts is None or texts.sizes().max() > limits.DOCUMENT_BYTES:
            return None
        if name is None:
            numbers = range(self.first_row, self.first_row + len(texts))
            prefix = reader.prefix or prefix
            return Strings.of([f"{prefix}{number}" for number in numbers]), texts
        if (ids := self.strings.get(name)) is not None:
            return (ids, texts) if ids.sizes().all() else None
        cells = self.values(name)
        return (Strings.of(map(str, cells)), texts) if {*map(type, cells)} == {int} else None


def is_plain(reader: Columns | Reshaped) -> bool:
    """Whether one column is all that a model reads."""
    if not isinstance(reader, Columns) or reader.results:
        return False
    roles = reader.roles
    return len(roles.texts) == 1 and roles.id != roles.texts[0] and not (roles.title or roles.url)
