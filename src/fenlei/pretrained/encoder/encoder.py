"""Texts of any length to vectors."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from threading import Lock

import numpy as np

from fenlei.arrays import Array, Floats
from fenlei.pretrained.encoder.loading import full_name, load_model

STORED = np.dtype("<f2")
"""Every vector is rounded to this, cached or not."""
TEXTS_A_STEP = 256

# Stored models and caches rely on these three.
_MOST_WINDOWS = 4
_CHARACTERS_A_TOKEN = 8  # no more of a window's text is looked at
_PROBE = "球队赢得比赛，股票市场上涨。 My new card hasn't arrived in 12 days. 은행이 금리를 내렸다."

_SAME_WITHIN = 0.005  # between probes; other processors and library versions round differently
_LOADING = Lock()


class Encoder:
    """Thread-safe. Its `fingerprint` is its vector for a fixed text."""

    def __init__(self, name: str) -> None:
        model = load_model(name)
        from fenlei.pretrained.encoder.network import Transformer

        self.name = name
        self._network = Transformer(model)
        self.window = self._network.window
        self.fingerprint: Floats = unit(self._network.run([_PROBE]))[0]
        self.dimensions = len(self.fingerprint)
        windowing = f"{self.window} {_MOST_WINDOWS} {_CHARACTERS_A_TOKEN}".encode()
        self.identity = hashlib.sha256(windowing + bytes(self.fingerprint.astype(STORED))).digest()

    def matches(self, fingerprint: Floats, window: int) -> bool:
        """Whether this is the encoder that had them."""
        if (len(fingerprint), window) != (self.dimensions, self.window):
            return False
        return bool(np.linalg.norm(fingerprint - self.fingerprint) < _SAME_WITHIN)

    def embed(self, texts: Sequence[str], all_cores: bool = False) -> Floats:
        """A unit vector for each text: the mean over its windows. A blank text's is zero."""
        sums = np.zeros((len(texts), self.dimensions), np.float32)
        for start in range(0, len(texts), TEXTS_A_STEP):
            step = enumerate(texts[start : start + TEXTS_A_STEP], start)
            if windows := [(row, window) for row, text in step for window in self.windows(text)]:
                rows, pieces = zip(*windows, strict=True)
                np.add.at(sums, list(rows), unit(self._network.run(pieces, all_cores)))
        return unit(sums).astype(STORED).astype(np.float32)

    def windows(self, text: str) -> list[str]:
        """A long text is cut into equal parts, and the opening of each is a window."""
        text, reach = text.strip(), self.window * _CHARACTERS_A_TOKEN
        if not text:
            return []
        opening = _legible(text[:reach])
        tokens = self._network.lengths([opening])[0] * len(text) // len(opening)
        part = -(-len(text) // min(max(-(-tokens // self.window), 1), _MOST_WINDOWS))
        return [_legible(text[at : at + min(part, reach)]) for at in range(0, len(text), part)]


def load_encoder(name: str) -> Encoder:
    """`name` is `default`, a folder, or a model on the Hugging Face hub. It stays loaded."""
    with _LOADING:
        return _loaded(full_name(name))


_loaded = lru_cache(maxsize=2)(Encoder)


def unit(vectors: Array) -> Floats:
    """Each row at length 1; a row of zeros stays so."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


def _legible(text: str) -> str:
    """Tokenizers refuse lone surrogates."""
    return text.encode("utf-8", "replace").decode()
