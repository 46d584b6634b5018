import pytest

from fenlei import FenleiError, FenleiWarning, Project, load
from fenlei.model.model import parts_of
from fenlei.project.exchange.exporting import export
from tests.monitoring.samples import feed, filed, project_in, texts

NEW = feed(3000, 2)


@pytest.mark.slow
@pytest.mark.parametrize("target", [0.9, 0.95])
def test_an_estimate_files_at_once_and_near_its_target(tmp_path, target):
    project = project_in(tmp_path, estimated_precision=target)
    trust, (precision, share) = project.status().trust, filed(project, NEW)
    assert (trust.estimated, trust.imported, trust.met, trust.audited) == (True, True, False, 0)
    assert trust.low < target <= trust.precision < trust.high
    assert precision >= target - 0.03 and 0.1 < share < 1
    assert share == pytest.approx(trust.filed_share, abs=0.1)
    assert sum(each.filed for each in trust.categories) == pytest.approx(100 * share, abs=10)
    assert project.status().next_step.kind != "audit"


@pytest.mark.slow
def test_one_kind_of_target_replaces_the_other(tmp_path):
    project = project_in(tmp_path, pool=100, estimated_precision=0.9)
    settings = project.status().settings
    assert (settings["precision"], settings["estimated_precision"]) == (None, 0.9)
    assert not project.train(precision=0.9).trust.estimated
    assert filed(project, NEW[:100])[1] == 0
    project.undo()
    assert project.train().trust.estimated
    assert project.train(precision=0).trust is None
    for given in ({"precision": 0.9, "estimated_precision": 0.9}, {"estimated_precision": 90}):
        with pytest.raises(FenleiError):
            project.train(**given)


def test_a_handful_of_examples_goes_by_the_model_s_own_word(tmp_path):
    trust = Project(tmp_path / "few.fenlei").train(feed(8), estimated_precision=0.9).trust
    assert (trust.cut, trust.precision, trust.checked) == (0.9, None, 0)


def test_pruning_a_model_file_warns_that_its_cut_is_unchecked(tmp_path):
    whole = tmp_path / "whole.model"
    size = project_in(tmp_path, estimated_precision=0.9).export(whole).size
    with pytest.warns(FenleiWarning, match="may miss its precision"):
        export(whole, tmp_path / "small.model", False, (size - 2000) / 1e6, [])


@pytest.mark.slow
def test_examples_without_foreign_texts_do_not_vouch_for_a_feed_with_them(tmp_path):
    pool, project = texts(feed(600, 1, "甲乙戊己", 0.8)), Project(tmp_path / "feed.fenlei")
    given = feed(80, 0, "甲乙", 0.8)
    sure = project.train(given, pool=pool, estimated_precision=0.9).trust
    unsure = project.train(other=True).trust
    assert sure.precision and (unsure.precision, unsure.cut) == (None, 0.9)


@pytest.mark.slow
def test_a_pruned_export_gets_its_cut_on_new_documents(tmp_path):
    project, path = project_in(tmp_path, estimated_precision=0.9), tmp_path / "small.model"
    limit = (project.export(path).size - 2000) / 1e6
    with pytest.warns(FenleiWarning, match="too few new documents"):
        project.export(path, max_size=limit)
    project.export(path, max_size=limit, test=feed(400, 3))
    small, whole = filed(load(path), NEW), filed(project, NEW)
    assert small[0] >= 0.9 and 0.7 * whole[1] < small[1] < 1.1 * whole[1]
    assert parts_of(load(path)).estimated_precision
