import pytest

import fenlei
from fenlei.pretrained.encoder import Encoder
from tests.cli.running import run_here
from tests.samples import ROOT


@pytest.mark.usefixtures("encoder")
def test_a_project_embeds_each_text_once_and_can_drop_the_encoder(capfd, tmp_path, monkeypatch):
    path, pool = tmp_path / "news.fenlei", ROOT / "examples" / "zh" / "pool.jsonl"
    names = ["--categories", "体育,财经,科技,教育,娱乐"]
    first = run_here(capfd, "train", path, *names, "--encoder", "default", "--pool", pool)
    assert "pool documents embedded: 105" in first.err
    assert fenlei.load(path).classify(["球队赢得联赛冠军"])[0].labels == ["体育"]
    monkeypatch.delattr(Encoder, "embed")
    assert "pool documents embedded: 105" in run_here(capfd, "train", path, "--seed", 1).err
    last = run_here(capfd, "train", path, "--no-encoder")
    assert last.code == 0
    assert "embedded" not in last.err
