"""docs/reference/public-names.md lists what stays fixed. Add to it; never change or drop a line."""

import dataclasses
import inspect
import pkgutil
import re
import typing

import pytest

import fenlei
from tests.samples import ROOT

PAGE = ROOT / "docs" / "reference" / "public-names.md"
IMPORTED, RETURNED = (
    block.splitlines()
    for block in re.findall(r"```text\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
)
NAMES = {line.partition("(")[0] for line in IMPORTED}
# Results are public by their attributes. Where their classes live may change.
RESULT_HOMES = (
    "records", "project.results", "training.report", "evaluation.measures",
    "evaluation.confidence", "advice.keywords", "advice.suspects", "advice.topics",
    "advice.splitting", "project.search.finding", "project.llm.asking", "project.llm.proposals",
    "advice.drift", "advice.boilerplate", "reporting",
    "classic.comparing", "classic.extraction.rules", "batch.options", "experiments",
)  # fmt: skip


def signature(thing):
    """Without types, and with the keywords that `**settings` stands for."""
    parts, starred = [], False
    for parameter in inspect.signature(thing).parameters.values():
        name, default = parameter.name, parameter.default
        if parameter.kind is parameter.KEYWORD_ONLY and not starred:
            parts.append("*")
            starred = True
        if parameter.kind is parameter.VAR_KEYWORD:
            (keywords,) = typing.get_args(parameter.annotation)
            parts += [f"{keyword}=…" for keyword in keywords.__annotations__]
        elif default is parameter.empty:
            parts += [name] * (name != "self")
        else:
            plain = default is None or isinstance(default, str | int | float | tuple)
            parts.append(f"{name}={repr(default) if plain else '…'}")
    return f"({', '.join(parts)})"


def result_class(name):
    homes = (vars(pkgutil.resolve_name(f"fenlei.{home}")) for home in RESULT_HOMES)
    return next(home[name] for home in homes if name in home)


@pytest.mark.parametrize("line", IMPORTED, ids=lambda line: line.partition("(")[0])
def test_a_name_has_its_path_and_signature(line):
    name, called, _ = line.partition("(")
    thing = pkgutil.resolve_name(name)
    assert line == name + (signature(thing) if called else "")


@pytest.mark.parametrize("line", RETURNED, ids=lambda line: line.partition(":")[0])
def test_a_result_has_its_attributes(line):
    name, _, listed = line.partition(": ")
    result = result_class(name)
    assert set(listed.split(", ")) <= {*dir(result), *(f.name for f in dataclasses.fields(result))}


def test_nothing_is_public_by_accident():
    offered = {f"fenlei.{name}" for name in fenlei.__all__}
    for holder in ("Model", "Project"):
        members = (name for name in vars(getattr(fenlei, holder)) if not name.startswith("_"))
        offered |= {f"fenlei.{holder}.{name}" for name in members}
    assert offered - NAMES == set()


def test_the_docs_show_only_public_names():
    shown = set()
    for page in [*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")]:
        text = page.read_text("utf-8")
        shown |= set(re.findall(r"(?<![\w./])fenlei(?:\.[A-Za-z_]+)+\b(?!\.\w)", text))
        shown |= {f"fenlei.{name}" for name in re.findall(r"`((?:Project|Model)\.\w+)", text)}
        for module, names in re.findall(r"from (fenlei\S*) import (.+)", text):
            shown |= {f"{module}.{name}" for name in names.split(", ")}
    modules = {name.rpartition(".")[0] for name in NAMES}
    assert {name for name in shown if not name.endswith(".org")} - NAMES - modules == set()


def test_errors_share_one_root():
    errors = [pkgutil.resolve_name(name) for name in NAMES if name.endswith("Error")]
    assert len(errors) > 1 and all(issubclass(error, fenlei.FenleiError) for error in errors)
    assert issubclass(fenlei.FenleiWarning, UserWarning)
