"""Inputs for batch runs, and ways to make small ones count as large."""

import json
import sys
import time

from fenlei.batch import inputs, runs
from fenlei.readers import streams
from tests.samples import BASE

TEXTS = [text for text, _ in BASE] + ["zzqx"]

# The command, with a batch for each few rows.
EAGER = """
from fenlei.batch import inputs, runs
from fenlei.readers import streams
inputs._BATCH_BYTES = streams.BLOCK_BYTES = streams.RUN_BYTES = 2000
runs._MANY_PAGES = 0
from fenlei.cli import main
main()
"""
EAGER_COMMAND = [sys.executable, "-c", EAGER]


def write_rows(path, count, prefix=None):
    """Rows that go round `TEXTS`; with a `prefix`, they have ids."""
    rows = (
        {"text": TEXTS[n % len(TEXTS)]} | ({"id": f"{prefix}{n}"} if prefix else {})
        for n in range(count)
    )
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


def read_rows(*paths):
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


def warc_record(url, body, kind="text/html"):
    http = f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\n\r\n".encode() + body
    head = f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\n"
    return f"{head}Content-Length: {len(http)}\r\n\r\n".encode() + http + b"\r\n\r\n"


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def in_small_batches(monkeypatch):
    monkeypatch.setattr(inputs, "_BATCH_BYTES", 1000)
    monkeypatch.setattr(streams, "BLOCK_BYTES", 100)
    monkeypatch.setattr(streams, "RUN_BYTES", 100)
    monkeypatch.setattr(runs, "_MANY_PAGES", 0)
