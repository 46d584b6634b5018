"""Pretrained embeddings. Only loading an encoder imports PyTorch."""

from fenlei.pretrained.encoder.cache import EmbeddingCache, MemoryCache, embed_cached
from fenlei.pretrained.encoder.encoder import Encoder, load_encoder

__all__ = ["EmbeddingCache", "Encoder", "MemoryCache", "embed_cached", "load_encoder"]
