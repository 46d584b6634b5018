"""Pretrained word vectors, as a vector for each of fenlei's terms."""

from fenlei.pretrained.vectors.languages import language_of
from fenlei.pretrained.vectors.loading import DEFAULTS, load_vectors, table_name
from fenlei.pretrained.vectors.table import VectorTable

__all__ = ["DEFAULTS", "VectorTable", "language_of", "load_vectors", "table_name"]
