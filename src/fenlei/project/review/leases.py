"""Which reviewer holds which document, how it was drawn, and what they have seen of it.

A lease is no part of the history. If one is lost, the answer teaches but doesn't measure.
"""

import json
import time
from collections.abc import Collection, Sequence
from typing import Literal, get_args

from fenlei.project.labels.record import Draw
from fenlei.project.store.authors import author
from fenlei.project.store.database import Transaction
from fenlei.project.store.facts import Draft

LEASE_SECONDS = 600
_MEMO = "leases"
_LAPSED_KEPT = 50  # for the draws of those who answer after a long pause
_SEEN_KEPT = 300

Sight = Literal["guess", "answer"]


class Leases:
    """As one client of the present author sees them."""

    def __init__(self, project: Transaction, client: str) -> None:
        self._project, self._holder = project, [author(), client]
        held = json.loads(project.memo(_MEMO, "") or "{}")
        lapsed = [key for key, lease in held.items() if lease["until"] <= time.time()]
        self._lapsed, dropped = set(lapsed), set(lapsed[:-_LAPSED_KEPT])
        self._held = {key: lease for key, lease in held.items() if key not in dropped}

    def of_others(self) -> set[bytes]:
        others = {key for key, lease in self._held.items() if lease["holder"] != self._holder}
        return set(map(bytes.fromhex, others - self._lapsed))

    def draw_of(self, key: bytes) -> Draw | None:
        """Whoever holds it."""
        stored = self._held.get(key.hex(), {}).get("draw")
        return Draw.read(stored, Draft(self._project).ids) if stored else None

    def take(self, key: bytes, draw: Draw | None) -> None:
        self._held.pop(key.hex(), None)  # the latest come last
        self._held[key.hex()] = {
            "holder": self._holder,
            "until": time.time() + LEASE_SECONDS,
            "draw": draw and draw.stored(Draft(self._project).ids),
        }
        self._project.set_memo(_MEMO, "", json.dumps(self._held))

    def hand_over(self, name: str) -> None:
        """The author goes by this name from now on."""
        for lease in self._held.values():
            if lease["holder"] == self._holder:
                lease["holder"] = [name, self._holder[1]]
        self._project.set_memo(_MEMO, "", json.dumps(self._held))
        for sight in get_args(Sight):
            note_seen(self._project, sight, seen(self._project, sight), name)

    def release(self, keys: Collection[bytes] | None = None) -> None:
        """This client's leases on these documents, or on all."""
        kept = {
            key: lease
            for key, lease in self._held.items()
            if lease["holder"] != self._holder or not (keys is None or bytes.fromhex(key) in keys)
        }
        if kept != self._held:
            self._project.set_memo(_MEMO, "", json.dumps(kept))


def seen(project: Transaction, sight: Sight, by: str | None = None) -> list[bytes]:
    """The latest documents of which an author was shown the model's guess, or another's answer."""
    stored = project.memo(f"seen {sight} {by or author()}", "") or ""
    return list(map(bytes.fromhex, stored.split()))


def note_seen(
    project: Transaction, sight: Sight, keys: Sequence[bytes], by: str | None = None
) -> None:
    earlier = seen(project, sight, by)
    latest = [*dict.fromkeys([*earlier, *keys])][-_SEEN_KEPT:]
    if latest != earlier:
        project.set_memo(f"seen {sight} {by or author()}", "", " ".join(map(bytes.hex, latest)))
