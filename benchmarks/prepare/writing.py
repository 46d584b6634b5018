"""The files of DATA_FOLDER. Each appears whole or not at all."""

import gzip
import io
import json
import random
import tarfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from fenlei.files import replacing

T = TypeVar("T")
Row = tuple[str, list[str]]
"""A text and its labels."""

TEST_SHARE = 0.3


def split(items: Mapping[T, str]) -> tuple[list[T], list[T]]:
    """A seeded training and test part, with each item's category shared out alike."""
    by_category = defaultdict(list)
    for item, category in items.items():
        by_category[category].append(item)
    rng, train, test = random.Random(0), list[T](), list[T]()
    for _, members in sorted(by_category.items()):
        rng.shuffle(members)
        count = round(TEST_SHARE * len(members))
        test += members[:count]
        train += members[count:]
    return train, test


def write_file(path: Path, content: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(gzip.compress(content, 6, mtime=0) if path.suffix == ".gz" else content)


def write_corpus(folder: Path, rules: str = "", **splits: Sequence[Row]) -> str:
    """Rows are shuffled, as most sources sort them by category. Gives the sizes, in words."""
    if empty := [name for name, rows in splits.items() if not rows]:
        raise ValueError(f"There is no text for the split {empty[0]}.")
    for name, rows in splits.items():
        lines = (
            json.dumps({"id": f"{name}-{n}", "text": text, "labels": labels}, ensure_ascii=False)
            for n, (text, labels) in enumerate(random.Random(0).sample(rows, len(rows)))
        )
        write_file(folder / f"{name}.jsonl.gz", "".join(f"{line}\n" for line in lines).encode())
    if rules:
        write_file(folder / "rules.txt", rules.encode())
    return ", ".join(f"{len(rows):,} {name}" for name, rows in splits.items())


def write_archive(data: Path, name: str, files: Mapping[str, bytes]) -> None:
    """`NAME.tar.xz`, which holds the folder `NAME`."""
    if not files:
        raise ValueError("There is no file.")
    with replacing(data / f"{name}.tar.xz") as draft, tarfile.open(draft, "w:xz", preset=1) as tar:
        for path, content in files.items():
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
