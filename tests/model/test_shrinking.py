import pickle

import numpy as np
import pytest

import fenlei
from fenlei.errors import TrainingError
from fenlei.model.model import model_bytes, parts_of
from fenlei.model.shrinking import shrink, vocabulary_size
from fenlei.text import packing, scanning
from fenlei.text.terms import Batch
from tests.cli.running import run_here
from tests.samples import BASE, ROOT, bundled

EXAMPLES = bundled("zh", "examples")
TEXTS = [text for text, _ in bundled("zh", "test")]


@pytest.fixture(scope="module", params=["dense", "sparse"])
def model(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "sparse":
            patch.setattr(packing, "_ALL_DENSE_CELLS", 0)
            patch.setattr(packing, "_HEAD_CELLS", 100)
        return fenlei.train(EXAMPLES, rules=f"{EXAMPLES[0][0][:4]} -> {EXAMPLES[0][1][0]}")


def rows_by_spelling(model):
    scorer = parts_of(model).scorer
    weights = scorer.weights
    rows = weights.rows(np.arange(len(weights.hashes))) * weights.steps[:, None]
    return dict(zip(scorer.spellings(), rows.tolist(), strict=True))


def test_quantising_hardly_moves_the_scores(model):
    small = pickle.loads(pickle.dumps(shrink(model, quantize=True)))
    assert len(model_bytes(small)) < len(model_bytes(model))
    assert np.allclose(small.scores(TEXTS), model.scores(TEXTS), atol=0.01)
    assert model_bytes(shrink(small, quantize=True)) == model_bytes(small)


def test_pruning_fills_the_size_and_keeps_rows_with_their_terms(model):
    limit = len(model_bytes(model)) - 3000
    small = shrink(model, max_bytes=limit)
    assert limit - 500 < len(model_bytes(small)) <= limit
    assert rows_by_spelling(small).items() < rows_by_spelling(model).items()
    assert model_bytes(shrink(model, max_bytes=10**9)) == model_bytes(model)


def test_the_kernel_and_its_twin_agree_on_a_shrunk_model(model):
    parts = parts_of(shrink(model, quantize=True, max_bytes=len(model_bytes(model)) - 6000))
    arguments = (Batch(TEXTS), parts.rules.keywords, parts.scorer.weights, parts.scorer.biases)
    plain, compiled = scanning.scan_plain(*arguments).scan, scanning.scan_compiled(*arguments)
    assert plain.margins.any() and np.array_equal(plain.margins, compiled.margins)


def test_keywords_outlast_all_other_terms(model):
    small = model
    with pytest.raises(TrainingError, match="can't fit"):
        for limit in range(len(model_bytes(model)), 0, -300):
            small = shrink(model, max_bytes=limit)
    keyword = EXAMPLES[0][0][:4]
    own = {term for term in rows_by_spelling(model) if term in keyword}
    assert own and own <= set(rows_by_spelling(small)) and vocabulary_size(small) < len(own) + 20


def test_other_methods_are_refused():
    with pytest.raises(TrainingError, match="Only a linear model"):
        shrink(fenlei.train(BASE, method="bayes"), quantize=True)


def test_export_reports_the_size_and_the_loss(capfd, tmp_path):
    project, out = tmp_path / "p.fenlei", tmp_path / "small.model"
    fenlei.Project(project).train(EXAMPLES)
    limit = (len(model_bytes(fenlei.load(project))) - 6000) / 1e6
    run = run_here(capfd, "export", project, "-o", out, "--quantize", "--max-size", limit)
    assert run.code == 0 and f"Of {len(EXAMPLES)} project documents, 100.0% keep" in run.err
    assert out.stat().st_size <= limit * 1e6
    assert f"{vocabulary_size(fenlei.load(out)):,} of " in run.err
    test = ROOT / "examples/zh/test.jsonl"
    run = run_here(capfd, "export", project, "-o", out, "--max-size", limit, "--test", test)
    measured = run_here(capfd, "evaluate", out, test, "--json").rows[0]
    assert f"before, {100 * measured['micro_f1']:.1f} after" in run.err
    assert "no documents" in run_here(capfd, "export", out, "-o", f"{out}2", "--quantize").err
