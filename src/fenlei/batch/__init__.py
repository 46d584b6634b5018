"""Classifying more documents than fit in memory: on one core, on several, or on a cluster."""

from fenlei.batch.options import Options, Summary
from fenlei.batch.parts import classify_files
from fenlei.batch.stream import classify_stream

__all__ = ["Options", "Summary", "classify_files", "classify_stream"]
