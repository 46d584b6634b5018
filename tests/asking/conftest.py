import shutil

import pytest

import fenlei
from tests.asking.stand_in import standing_in
from tests.project.samples import WORDS, headlines


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with standing_in() as running:
        yield running


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("asking")
    pool = [text for name in WORDS for text, _ in headlines(name, 25, 1)]
    fenlei.Project(folder / "named.fenlei").train(pool=pool, categories=list(WORDS))
    examples = [example for name in WORDS for example in headlines(name, 5)]
    fenlei.Project(folder / "taught.fenlei").train(examples, pool=pool)
    return folder


@pytest.fixture
def named(originals, tmp_path):
    """Four names, which no text holds, and a pool of 100."""
    return fenlei.Project(shutil.copy(originals / "named.fenlei", tmp_path))


@pytest.fixture
def taught(originals, tmp_path):
    """Five examples of each of the four, and that pool."""
    return fenlei.Project(shutil.copy(originals / "taught.fenlei", tmp_path))


@pytest.fixture
def pooled(tmp_path):
    """A pool of four topics, and nothing else."""
    project = fenlei.Project(tmp_path / "p.fenlei")
    project.train(pool=[text for name in WORDS for text, _ in headlines(name, 40)])
    return project
