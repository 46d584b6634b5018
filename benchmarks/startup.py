"""The command in a new process: against importing NumPy, with corrections, and just installed."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from subprocess import DEVNULL

import fenlei
from benchmarks.harness import corpora
from benchmarks.harness.tables import Rows, times
from benchmarks.harness.timing import as_installed, best_seconds

PACKAGES = ("numpy", "typer")
CORRECTIONS = 12_000
YARDSTICK = '`python -c "import numpy"`'
HELP, CLASSIFY = "`fenlei --help`", "`fenlei classify MODEL --text TEXT`"
PROJECT, CORRECTED = "the same with a project", f"and with {CORRECTIONS:,} corrections waiting"
WARM, COLD = "the README's training, with compiled kernels at hand", "the same with none"
EXAMPLES = Path(__file__).parents[1] / "examples" / "zh"
PROGRAM = Path(sysconfig.get_path("scripts")) / "fenlei"


def _run(*command: object, **environment: str) -> None:
    line, env = list(map(str, command)), os.environ | environment
    subprocess.run(line, check=True, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, env=env)


def _first_training(cold: bool) -> None:
    knowledge = ["--rules", EXAMPLES / "rules.txt", "--pool", EXAMPLES / "pool.jsonl"]
    with tempfile.TemporaryDirectory() as folder:
        project, cache = Path(folder, "news.fenlei"), {"NUMBA_CACHE_DIR": folder} if cold else {}
        _run(PROGRAM, "train", project, EXAMPLES / "examples.jsonl", *knowledge, **cache)


def measure(data: Path) -> Rows:
    as_installed()
    corpus = corpora.load(data, "thucnews")
    with tempfile.TemporaryDirectory() as folder:
        model, plain, corrected = (Path(folder, n) for n in ("a.model", "a.fenlei", "b.fenlei"))
        project, (asked, *others) = fenlei.Project(corrected), corpus.test
        project.train(corpus.train, rules=corpus.rules)
        project.model.save(model)
        shutil.copy(corrected, plain)
        taught = [*others, *corpus.train][:CORRECTIONS]
        project.teach([replace(each, text=f"{each.text}（更正）") for each in taught])
        classify = partial(_run, PROGRAM, "classify", "--text", asked.text)
        works = {
            YARDSTICK: partial(_run, sys.executable, "-c", "import numpy"),
            HELP: partial(_run, PROGRAM, "--help"),
            CLASSIFY: partial(classify, model),
            PROJECT: partial(classify, plain),
            CORRECTED: partial(classify, corrected),
        }
        seconds = best_seconds(works, 10)
    seconds |= best_seconds({n: partial(_first_training, n == COLD) for n in (WARM, COLD)}, 2)
    rows: Rows = {name: {"ms": round(1000 * best)} for name, best in seconds.items()}
    for name in (HELP, CLASSIFY):
        rows[name]["ratio"] = f"{times(seconds[name] / seconds[YARDSTICK])} the first"
    for name, above in ((CORRECTED, PROJECT), (COLD, WARM)):
        rows[name]["ratio"] = f"{times(seconds[name] / seconds[above])} the one above"
    return rows
