"""Array types, and the form in which anything learned is stored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]


@dataclass
class State:
    """JSON values and named arrays: all that a model file can hold."""

    values: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)

    def add(self, name: str, part: "State") -> Self:
        """Nest `part` under `name`."""
        self.values[name] = part.values
        self.arrays.update({f"{name}.{key}": array for key, array in part.arrays.items()})
        return self

    def part(self, name: str) -> "State":
        """What `add` nested under `name`."""
        prefix = f"{name}."
        arrays = {k.removeprefix(prefix): a for k, a in self.arrays.items() if k.startswith(prefix)}
        return State(self.values[name], arrays)


def label_flags(labels: Sequence[Iterable[str]], categories: Sequence[str]) -> Flags:
    """The indicator matrix, [documents, categories]. Other labels are left out."""
    columns = {category: column for column, category in enumerate(categories)}
    flags = np.zeros((len(labels), len(columns)), bool)
    for row, names in enumerate(labels):
        flags[row, [columns[name] for name in names if name in columns]] = True
    return flags


def shares_of_one(values: Array) -> Floats:
    """Each row over its sum; a row of zeros stays so."""
    return np.asarray(values / np.maximum(values.sum(axis=1, keepdims=True), 1e-30), np.float32)


def places_among(known: Array, order: Array, wanted: Array) -> Array:
    """Each one's place among the `known`, which `order` sorts, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    places = order.take(known.searchsorted(wanted, sorter=order), mode="clip")
    return np.where(known[places] == wanted, places, -1)


def stretches(starts: Array, sizes: Array) -> tuple[Array, Array]:
    """For all the places in these stretches, in order: whose each is, and the place."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, (starts - sizes.cumsum() + sizes)[owners] + np.arange(len(owners))


def mid_ranks(ordered: Array, values: Array) -> Array:
    """The share of `ordered` that lies under each value; an equal one counts by half."""
    under = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    return np.asarray(under / max(2 * len(ordered), 1))
