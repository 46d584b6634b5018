import fenlei
from fenlei.model.fingerprints import fingerprints
from fenlei.model.model import parts_of
from fenlei.project import answering
from tests.samples import BASE

TEXTS = [f"第{n}条，" + "新闻，" * (n % 3) for n in range(9)] + ["？！"]


def test_an_open_project_keeps_each_corrections_hashes_in_their_place(tmp_path, monkeypatch):
    monkeypatch.setattr(answering, "_TEXTS_AT_ONCE", 3)
    project = fenlei.Project(tmp_path / "news.fenlei")
    project.train(BASE)
    waiting = {}

    def check():
        parts = parts_of(project.model)
        held = parts.corrections.prints
        assert len(held.wholes) == len(waiting)
        for text, label in waiting.items():
            own = fingerprints([text], parts.folding)
            place = held.wholes.tolist().index(own.wholes[0])
            assert parts.corrections.labels[place] == (label,)
            assert [a.tolist() for a in held.of(place)] == [a.tolist() for a in own.of(0)]

    for texts, label in ((TEXTS[:7], "体育"), (TEXTS[1::2], "财经")):
        earlier = dict(waiting)
        project.teach([(text, label) for text in texts])
        waiting |= dict.fromkeys(texts, label)
        check()
    project.undo()
    waiting = earlier
    check()
