"""Which documents are kept: those filed under the wanted categories, surely enough."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from fenlei.arrays import Flags
from fenlei.errors import FenleiError
from fenlei.messages import Message
from fenlei.model.classifying import ONE, STATUSES, Decided
from fenlei.readers.columns import listing
from fenlei.records import Decision
from fenlei.tree import Tree


class Selection:
    """With nothing to `keep`, any category will do. To keep one is to keep those under it."""

    def __init__(
        self, categories: Sequence[str], tree: Tree, keep: Sequence[str], least: float | None
    ) -> None:
        categories = tuple(dict.fromkeys([*categories, *tree.inner]))
        if isinstance(keep, str):
            raise TypeError("Give a list of categories to keep, even for one: [category].")
        if unknown := [name for name in keep if tree.find(name) not in categories]:
            raise FenleiError(
                Message(
                    "batch.unknown_category", unknown=listing(unknown), known=listing(categories)
                )
            )
        if not 0 <= (least or 0) <= 1:
            raise FenleiError(Message("batch.bad_confidence", least=least))
        self._least, named = least or 0, {tree.find(name) for name in keep}
        # For each category that is kept, the highest one that it is kept for.
        self._kept = {
            name: kept
            for name in categories
            for kept in (reversed(tree.path(name)) if named else [name])
            if kept in named or not named
        }

    def labels(self, decision: Decision) -> list[str]:
        """Those that it was filed under and that pass."""
        labels, kept = decision.labels if decision.status == "filed" else [], self._kept
        scores = decision.scores | (decision.parent_scores or {})
        return [name for name in labels if name in kept and scores[kept[name]] >= self._least]

    def rows(self, decided: Decided, apart: Mapping[int, Decision]) -> Flags:
        """Whether each has such `labels`."""
        wanted = np.asarray(self._passing(decided).any(axis=1))
        wanted[list(apart)] = [bool(self.labels(own)) for own in apart.values()]
        return wanted

    def by_label(self, decided: Decided, apart: Mapping[int, Decision]) -> dict[str, list[int]]:
        """The rows that have each of those `labels`, in order."""
        passing, found = self._passing(decided), defaultdict[str, list[int]](list)
        passing[list(apart)] = False
        names = decided.parts.present_names[decided.ranking.order[passing]].tolist()
        others = ((row, name) for row, own in apart.items() for name in self.labels(own))
        for row, name in chain(zip(passing.nonzero()[0].tolist(), names, strict=True), others):
            found[name].append(row)
        return {name: sorted(rows) for name, rows in found.items()}

    def _passing(self, decided: Decided) -> Flags:
        """For each place in the ranking's order."""
        parts, ranking = decided.parts, decided.ranking
        kept = [self._kept.get(name) for name in parts.present_categories]
        inner = np.array([parts.branches.places.get(name or "", -1) for name in kept])[
            ranking.order
        ]
        scores = ranking.scores / ONE
        if (inner >= 0).any():
            above = np.take_along_axis(decided.of_inner(), inner, axis=1)
            scores = np.where(inner >= 0, above, scores)
        passes = np.array([name is not None for name in kept])[ranking.order]
        passes &= (scores >= self._least) & (np.arange(scores.shape[1]) < ranking.labels[:, None])
        return np.asarray(passes & (ranking.statuses == STATUSES.index("filed"))[:, None])
