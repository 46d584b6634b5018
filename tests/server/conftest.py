import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import fenlei
from tests.samples import bundled, bundled_rules
from tests.server.serving import PATIENCE, in_process


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The bundled Chinese example. Change only a copy."""
    project = fenlei.Project(tmp_path_factory.mktemp("trained") / "news.fenlei")
    pool = [text for text, _ in bundled("zh", "pool")]
    project.train(bundled("zh", "examples"), rules=bundled_rules("zh"), pool=pool)
    return project.path


@pytest.fixture
def project(trained, tmp_path):
    return fenlei.Project(shutil.copy(trained, tmp_path))


@pytest.fixture
def client(project):
    with in_process(project.path) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
