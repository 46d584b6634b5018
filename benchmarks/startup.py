"""The command from a cold process, against importing NumPy."""

import subprocess
import sys
import sysconfig
import tempfile
from functools import partial
from pathlib import Path
from subprocess import DEVNULL

import fenlei
from benchmarks.harness import corpora
from benchmarks.harness.tables import Rows, times
from benchmarks.harness.timing import best_seconds

PACKAGES = ("numpy", "typer")
YARDSTICK = '`python -c "import numpy"`'
HELP, CLASSIFY = "`fenlei --help`", "`fenlei classify MODEL --text TEXT`"


def measure(data: Path) -> Rows:
    corpus = corpora.load(data, "thucnews")
    program = str(Path(sysconfig.get_path("scripts")) / "fenlei")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "news.model"
        fenlei.train(corpus.train, rules=corpus.rules).save(model)
        commands = {
            YARDSTICK: [sys.executable, "-c", "import numpy"],
            HELP: [program, "--help"],
            CLASSIFY: [program, "classify", str(model), "--text", corpus.test[0].text],
        }
        run = partial(subprocess.run, check=True, stdin=DEVNULL, stdout=DEVNULL)
        seconds = best_seconds({name: partial(run, line) for name, line in commands.items()}, 10)
    rows: Rows = {name: {"ms": round(1000 * best)} for name, best in seconds.items()}
    for name in (HELP, CLASSIFY):
        rows[name]["ratio"] = times(seconds[name] / seconds[YARDSTICK])
    return rows
