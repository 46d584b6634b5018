"""How well saved pages are decoded, and how close their main text comes to the gold."""

import json
import tarfile
from collections import Counter
from pathlib import Path
from statistics import fmean

from benchmarks.harness.tables import Rows
from fenlei.readers import read_html


def pair_f1(found: str, gold: str) -> float:
    """F1 over the bags of adjacent characters, white space aside."""
    ours, theirs = (_pairs(text) for text in (found, gold))
    return 2 * (ours & theirs).total() / max(1, ours.total() + theirs.total())


def _pairs(text: str) -> Counter[str]:
    joined = "".join(text.split())
    return Counter(joined[start : start + 2] for start in range(len(joined) - 1))


def _files(path: Path) -> dict[str, bytes]:
    with tarfile.open(path) as archive:
        return {
            member.name.partition("/")[2]: file.read()
            for member in archive
            if (file := archive.extractfile(member))
        }


def measure(data: Path) -> Rows:
    """A page is decoded rightly if it reads the same as in the manifest's encoding."""
    files = _files(data / "pages.tar.xz")
    pages = [json.loads(line) for line in files["manifest.jsonl"].splitlines()]
    decoded, empty, scores = 0, 0, []
    for page in pages:
        html = files[page["file"]]
        document = read_html(html)
        decoded += document == read_html(html, encoding=page["decodes_as"]) and not document.error
        empty += not document.text
        if page["gold_text"]:
            body = document.text.removeprefix(document.title or "")
            scores.append(pair_f1(body, files[page["gold_text"]].decode()))
    return {
        "decoded rightly": {"measured": decoded},
        "empty": {"measured": empty},
        "F1 of the main text": {"measured": fmean(scores)},
    }
