"""The suite `more_knowledge`, with word vectors on both sides."""

from pathlib import Path

from benchmarks.harness.tables import Rows
from benchmarks.more_knowledge import gains


def measure(data: Path) -> Rows:
    return gains(data, draws=3, with_vectors=True)
