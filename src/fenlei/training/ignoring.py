"""The knowledge without the phrases that the model is to ignore."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from fenlei.model.ignoring import IgnoredPhrases
from fenlei.records import Document
from fenlei.training.knowledge import Knowledge


@dataclass(slots=True)
class _Shortened(Document):
    """Still known by the key of its whole text."""

    whole_key: bytes = b""

    @property
    def key(self) -> bytes:
        return self.whole_key


def without_phrases(knowledge: Knowledge, phrases: Sequence[str]) -> Knowledge:
    if not phrases:
        return knowledge
    ignored, names = IgnoredPhrases(phrases, knowledge.folding), [f.name for f in fields(Document)]

    def shortened(document: Document) -> Document:
        rest = ignored.remove(document)
        return _Shortened(**{name: getattr(rest, name) for name in names}, whole_key=document.key)

    examples, pool = (list(map(shortened, part)) for part in (knowledge.examples, knowledge.pool))
    return replace(knowledge, examples=examples, pool=pool)
