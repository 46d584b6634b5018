"""Given labels under the project's own names, and what looks wrong with them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from fenlei.messages import Message
from fenlei.project.labels.categories import categories_in, tree_in, trimmed_names
from fenlei.project.store.category_ids import renamed_rows
from fenlei.project.store.facts import Draft
from fenlei.project.store.models import ModelRecord
from fenlei.records import Document
from fenlei.training.label_checks import check_labels
from fenlei.training.taxonomy import placed, unlisted, with_levels
from fenlei.tree import FLAT


class Naming:
    """A file or an open page that has an ended name only lags behind; one who types it may mean it.

    `former` maps ended names to today's.
    """

    def __init__(
        self,
        draft: Draft,
        documents: Sequence[Document],
        former: Mapping[str, str],
        *,
        typed: Collection[str] = (),
        in_review: bool = False,
        expects_none: bool = True,
    ) -> None:
        self._by_levels: Callable[[Document], Document] = lambda document: document
        if any(each.origin and each.origin.levels for each in documents):
            now = categories_in(draft)
            gone = {old: new for old, new in former.items() if old not in now}
            settings, self._by_levels = with_levels(draft.settings, documents, now, gone)
            draft.set_settings(settings)
            documents = list(map(self._by_levels, documents))
        self._trimmed = trimmed_names(draft, (n for each in documents for n in each.labels or ()))
        documents = [_renamed(each, self._trimmed) for each in documents]
        typed = [self._trimmed.get(name, name) for name in typed]
        tree = tree_in(draft) if documents else FLAT
        used = {tree.meant(name) for each in documents for name in each.labels or ()}
        record = ModelRecord.read(draft)
        known = set(record.names(draft).values() if record else ())
        if used - known:
            known = categories_in(draft)
        self._ended = ended = {name: former[name] for name in used - known if name in former}
        meant = {old: ended.pop(old) for old in ended.keys() & typed if not in_review}
        self.findings = found = check_labels(
            [_renamed(each, ended | meant) for each in documents],
            known | {*ended.values(), *meant.values()},
            tree,
            expects_none=expects_none or draft.settings.other,
            in_project=True,
        )
        found.twins |= meant
        others = used - known - ended.keys() - found.twins.keys() - {*typed}
        self.notes = [
            *(Message("labels.former_name", old=a, new=b) for a, b in sorted(ended.items())),
            *(
                Message("labels.like_former_name", name=a, similar=b)
                for a, b in sorted(meant.items())
            ),
            *filter(None, [unlisted(others, draft.settings), *found.notes]),
            *[Message("checks.stored")] * bool(found.misread),
        ]
        names = (ended.get(name, name) for each in documents for name in each.labels or ())
        self.tree = tree.grown(names) if tree.parents or tree.separator else tree

    def __call__(self, document: Document) -> Document:
        document = _renamed(self._by_levels(document), self._trimmed)
        return placed(_renamed(document, self._ended), self.tree)

    def meant(self, name: str) -> str:
        name = self._trimmed.get(name, name)
        return self.tree.meant(self._ended.get(name, name))


def _renamed(document: Document, names: Mapping[str, str]) -> Document:
    if not names:
        return document
    return replace(document, labels=tuple(renamed_rows([document.labels or ()], names)[0]))
