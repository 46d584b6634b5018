"""A command of fenlei's in a process of its own, and inputs for it."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.timing import timed

# On Linux, a child's ru_maxrss starts from its parent's peak, so the child says its own.
_COMMAND = """
import atexit, pathlib, re, resource
from fenlei.cli import main

@atexit.register
def print_peak():
    status = pathlib.Path("/proc/self/status")
    found = status.exists() and re.search(r"VmHWM:\\s*(\\d+)", status.read_text())
    print(int(found[1]) * 1024 if found else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)

main()
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def run(*arguments: object) -> Cost:
    """The command's whole life."""
    command, before = [sys.executable, "-c", _COMMAND, *map(str, arguments)], sum(os.times()[2:4])
    done, seconds = timed(lambda: subprocess.run(command, capture_output=True))
    if done.returncode or re.search(rb"[1-9][\d,]* unreadable", done.stderr):
        raise RuntimeError(f"{arguments} failed: {done.stderr.decode()}")
    return Cost(seconds, sum(os.times()[2:4]) - before, int(done.stdout.split()[-1]) / 1e6)


def classify(model: Path, source: Path, output: Path, jobs: int = 1) -> Cost:
    try:
        return run("classify", model, source, "-o", output, "--jobs", jobs)
    finally:
        output.unlink(missing_ok=True)


def warc_record(number: int, page: bytes) -> bytes:
    body = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + page
    return (
        b"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: http://example.org/%d\r\n"
        b"Content-Length: %d\r\n\r\n%s\r\n\r\n" % (number, len(body), body)
    )
