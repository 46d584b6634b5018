"""A feed of made-up documents whose words overlap, so that a model is often wrong."""

import random

from fenlei import Document, Project

_CHARACTERS = random.Random(0).sample(range(0x4E00, 0x9000), 1600)
_WORDS = [chr(a) + chr(b) for a, b in zip(_CHARACTERS[::2], _CHARACTERS[1::2], strict=True)]
TOPICS = {name: _WORDS[100 * n : 100 * n + 30] for n, name in enumerate("甲乙丙丁戊己")}
KNOWN = "甲乙丙丁"


def feed(count, seed=0, topics=KNOWN, own=0.45, wanted=KNOWN):
    """Each word is of the document's own topic with the chance `own`, or else of a known one."""
    chance, documents = random.Random(f"{seed}{topics}"), []
    for _ in range(count):
        topic = chance.choice(topics)
        sources = [topic if chance.random() < own else chance.choice(KNOWN) for _ in range(6)]
        text = "，".join(chance.choice(TOPICS[source]) for source in sources)
        documents.append(Document(text, labels=(topic,) if topic in wanted else ()))
    return documents


def texts(documents):
    return [document.text for document in documents]


def project_in(folder, examples=100, pool=600, **settings):
    project = Project(folder / "feed.fenlei")
    project.train(feed(examples), pool=texts(feed(pool, 1)), **settings)
    return project


def filed(model, documents):
    """The precision of what is filed, and its share."""
    pairs = zip(documents, model.classify(documents), strict=True)
    right = [tuple(d.labels) == truth.labels for truth, d in pairs if d.status == "filed"]
    return sum(right) / max(len(right), 1), len(right) / len(documents)
