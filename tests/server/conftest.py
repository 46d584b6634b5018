import os
import shutil
from contextlib import nullcontext

import pytest
from playwright.sync_api import expect, sync_playwright

import fenlei
from tests.samples import bundled, bundled_rules
from tests.server.serving import PATIENCE, apart, in_process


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


@pytest.fixture(scope="session")
def shared_server(trained, tmp_path_factory):
    link = tmp_path_factory.mktemp("shared") / "news.fenlei"
    link.symlink_to(shutil.copy(trained, link.with_name("first.fenlei")))
    with apart(link) as url:
        yield link, url


@pytest.fixture
def serving(shared_server):
    """As `apart`, by one server that follows a link. For tests in which it trains nothing."""
    link, url = shared_server

    def point_at(path):
        (new := link.with_name("next")).symlink_to(path)
        new.replace(link)
        return nullcontext(url)

    return point_at
