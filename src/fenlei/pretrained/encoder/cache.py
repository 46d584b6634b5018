"""Keeping vectors, so that a text is embedded once."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from fenlei.arrays import Floats
from fenlei.messages import Message
from fenlei.pretrained.encoder.encoder import STORED, TEXTS_A_STEP, Encoder
from fenlei.progress import Progress, quiet


class EmbeddingCache(Protocol):
    """Bytes by a 16-byte key, which covers the encoder, the windowing and the text."""

    def get_many(self, keys: Sequence[bytes]) -> Mapping[bytes, bytes]:
        """Those of `keys` that are held."""

    def put_many(self, vectors: Mapping[bytes, bytes]) -> None:
        """Called as the work goes on, so that an interrupted run keeps what it has made."""


class MemoryCache:
    def __init__(self) -> None:
        self._vectors: dict[bytes, bytes] = {}

    def get_many(self, keys: Sequence[bytes]) -> Mapping[bytes, bytes]:
        return {key: self._vectors[key] for key in keys if key in self._vectors}

    def put_many(self, vectors: Mapping[bytes, bytes]) -> None:
        self._vectors.update(vectors)


def embed_cached(
    encoder: Encoder, texts: Sequence[str], cache: EmbeddingCache, progress: Progress = quiet
) -> Floats:
    """The same as `encoder.embed(texts)`."""
    keys = [
        hashlib.sha256(encoder.identity + text.encode("utf-8", "surrogatepass")).digest()[:16]
        for text in texts
    ]
    held = dict(cache.get_many(keys))
    missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in held}
    order = sorted(missing, key=lambda key: len(missing[key]))  # like lengths make full batches
    for start in range(0, len(order), TEXTS_A_STEP):
        progress(Message("stages.embedding"), start, len(order))
        step = order[start : start + TEXTS_A_STEP]
        vectors = encoder.embed([missing[key] for key in step], all_cores=True).astype(STORED)
        made = dict(zip(step, map(bytes, vectors), strict=True))
        cache.put_many(made)
        held.update(made)
    if order:
        progress(Message("stages.embedding"), len(order), len(order))
    stored = np.frombuffer(b"".join(held[key] for key in keys), STORED)
    return stored.reshape(len(keys), encoder.dimensions).astype(np.float32)
