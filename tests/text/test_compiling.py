import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest

import fenlei
from fenlei.text import compiling
from fenlei.text.compiling import kernel
from tests.samples import ROOT

ZH = ROOT / "examples" / "zh"
FILES = {
    "sizes.py": "SIZE = 1",
    "callee.py": """
from fenlei.text.compiling import kernel

@kernel
def tens():
    return 10
""",
    "records.py": """
from collections import namedtuple

Pair = namedtuple("Pair", "first second")
""",
    "main.py": """
from callee import tens
from fenlei.text.compiling import kernel
from records import Pair
from sizes import SIZE

@kernel
def total(pair):
    return pair.first + tens() + SIZE

def show():
    print(total(Pair(100, 200)), "loaded" if total._dispatcher.stats.cache_hits else "compiled")
""",
}
SHOW = "import main; main.show()"


class Pair(NamedTuple):
    table: np.ndarray
    doubled: bool
    shift: float = -0.1


def corner(pair, row):
    return pair.table[row, -1] * (1 + pair.doubled) + pair.shift, len(pair.table)


def seven():
    return 7


def run(folder, *arguments, **environment):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")} | environment
    command = [sys.executable, "-B", *map(str, arguments)]
    return subprocess.check_output(command, text=True, env=environment, cwd=folder).split()


@pytest.fixture
def program(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.mark.slow
def test_the_cache_follows_a_constant_a_callee_and_a_tuple_in_other_files(program):
    assert run(program, "-c", SHOW) == ["111", "compiled"]
    assert run(program, "-c", SHOW) == ["111", "loaded"]
    for name, old, new, total in (
        ("sizes.py", "1", "2", "112"),
        ("callee.py", "10", "20", "122"),
        ("records.py", "first second", "second first", "222"),
    ):
        (program / name).write_text(FILES[name].replace(old, new))
        assert run(program, "-c", SHOW) == [total, "compiled"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["callee.py", "main.py"])
def test_a_process_that_outlives_an_upgrade_leaves_no_old_code_for_the_new(program, name):
    upgraded = FILES[name].replace("return ", "return 1000 + ")
    upgrade = f"import main; open({name!r}, 'w').write({upgraded!r}); main.show()"
    assert run(program, "-c", upgrade) == ["111", "compiled"]
    assert run(program, "-c", SHOW) == ["1111", "compiled"]


@pytest.mark.slow
def test_the_digests_are_the_same_in_every_process_and_follow_the_intrinsics(tmp_path):
    modules = [
        ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
        for path in (ROOT / "src").rglob("*.py")
        if "compiling import kernel" in path.read_text("utf-8")
    ]
    script = (
        f"import {', '.join(modules)}; from fenlei.text import compiling, intrinsics\n"
        f"print(*map(compiling._digest, {modules}))\n"
        "compiling._digest.cache_clear(); intrinsics.COPIED += 1\n"
        f"print(*map(compiling._digest, {modules}))"
    )
    first, second = (run(tmp_path, "-c", script, PYTHONHASHSEED=seed) for seed in "12")
    assert first == second and len(set(first)) == 2 * len(modules) > 10


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[:-1], lambda data: data[:200] + bytes(64) + data[264:]],
    ids=["empty", "cut", "hole"],
)
def test_a_damaged_file_is_compiled_again(cache, suffix, damage):
    assert kernel(seven)() == 7
    (path,) = cache.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    for loaded in (False, True):
        fresh = kernel(seven)
        assert fresh() == 7
        assert bool(fresh._dispatcher.stats.cache_hits) == loaded


@pytest.mark.slow
def test_with_nowhere_to_write_it_says_how_to_keep_the_code(program):
    (blocked := program / "__pycache__").touch()
    nowhere = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"), str(blocked))
    said = run(program, "-c", f"import sys; sys.stderr = sys.stdout; {SHOW}", **nowhere)
    assert "NUMBA_CACHE_DIR" in said and said[-2:] == ["111", "compiled"]


def test_a_full_disk_costs_only_the_cache(cache, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    compiling._warn_of_no_cache.cache_clear()
    with pytest.warns(fenlei.FenleiWarning, match="set NUMBA_CACHE_DIR"):
        assert kernel(seven)() == 7


def test_threads_share_a_first_call(cache):
    compiled = kernel(seven)
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda _: compiled(), range(8))) == [7] * 8
    assert len(list(cache.rglob("*.nbc"))) == 1


def test_arguments_arrive_whatever_their_layout(cache):
    table = np.arange(12.0).reshape(3, 4)
    pairs = (Pair(table, True), Pair(table.T[::2], False), Pair(table.astype("u1"), False))
    for misses in (3, 0):
        compiled = kernel(corner)
        assert [compiled(pair, 1) for pair in pairs] == [corner(pair, 1) for pair in pairs]
        assert len(compiled._dispatcher.stats.cache_misses) == misses


@pytest.mark.slow
def test_no_kernel_is_compiled_twice_for_read_only_or_strided_arrays(tmp_path):
    script = """
import gc, pickle, sys, fenlei
from fenlei.batch import Options, classify_files
from fenlei.text.compiling import Kernel, prefer_kernels

prefer_kernels()
zh = sys.argv[1]
pool, rules = list(fenlei.read(f"{zh}/pool.jsonl")), open(f"{zh}/rules.txt", encoding="utf-8")
model = fenlei.train(fenlei.read(f"{zh}/examples.jsonl"), rules=rules.read(), pool=pool)
for number, each in enumerate([model, pickle.loads(pickle.dumps(model))]):
    each.classify(pool, why=True), each.classify(pool[:1], why=True)
    for kind in ("jsonl", "csv"):
        classify_files(each, [f"{zh}/pool.jsonl"], f"{kind}{number}", Options(format=kind), jobs=1)
for each in gc.get_objects():
    if type(each) is Kernel and each._dispatcher:
        print(f"{each.__name__}:{len(each._dispatcher.signatures)}")
"""
    usual = os.environ.get("NUMBA_CACHE_DIR", "")
    counts = dict(
        each.split(":") for each in run(tmp_path, "-c", script, ZH, NUMBA_CACHE_DIR=usual)
    )
    assert {
        "scan",
        "count_terms",
        "_find_phrases",
        "_decode",
        "_join",
        "_write_rows",
    } < counts.keys()
    assert counts == dict.fromkeys(counts, "1")


@pytest.mark.slow
def test_the_readmes_first_command_and_a_review_import_no_numba(tmp_path):
    (tmp_path / "numba.py").write_text("raise ImportError")
    knowledge = [ZH / "examples.jsonl", "--rules", ZH / "rules.txt", "--pool", ZH / "pool.jsonl"]
    run(tmp_path, "-m", "fenlei", "train", "p.fenlei", *knowledge)
    assert run(tmp_path, "-m", "fenlei", "classify", "p.fenlei", ZH / "new.jsonl", "--why")
    review = """
import fenlei

project = fenlei.Project("p.fenlei")
for _ in range(20):
    project.answer(project.next_review().key, ["体育"])
print(len(project.labels()))
"""
    assert int(*run(tmp_path, "-c", review)) > 20


def test_every_kernel_goes_through_one_module():
    sources = (ROOT / "src").rglob("*.py")
    assert {path.name for path in sources if "njit" in path.read_text("utf-8")} == {"compiling.py"}


@pytest.mark.slow
def test_all_runs_with_the_compiler_switched_off(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    (tmp_path / "many.jsonl").write_text('{"text": "%s"}\n' % ("球队比赛，" * 400) * 130, "utf-8")
    knowledge = [ZH / "examples.jsonl", "--pool", ZH / "pool.jsonl"]
    run(tmp_path, "-m", "fenlei", "train", "p.fenlei", *knowledge)
    assert len(run(tmp_path, "-m", "fenlei", "classify", "p.fenlei", "many.jsonl")) == 130
