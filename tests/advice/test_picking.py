import pytest

import fenlei
from fenlei.advice.picking import labelling_order
from tests.advice.samples import LANGUAGES, documents


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_first_pick_is_on_the_subject_never_taught(language, multi_label):
    everything = documents(language)
    examples = [d for d in everything[::2] if d.labels != ("weather",)]
    model, pool = fenlei.train(examples, multi_label=multi_label), everything[1::2]
    picks = labelling_order(model, pool, 5)
    assert picks[0].document.labels == ("weather",)
    assert [pool[pick.place] for pick in picks] == [pick.document for pick in picks]
    assert [p.document for p in labelling_order(model, pool[::-1], 5)] == [
        p.document for p in picks
    ]


def test_a_batch_is_not_spent_on_reprints():
    model = fenlei.train([("football match", "sport"), ("bank stock", "money")])
    pool = [f"typhoon hits the coast {n}" for n in range(9)] + ["new opera", "new opera house"]
    picks = labelling_order(model, pool, 2)
    assert sorted("opera" in pick.document.text for pick in picks) == [False, True]


@pytest.mark.parametrize(("texts", "count"), [([], 0), (["", " "], 0), (["!"], 1), (["a", "a"], 1)])
def test_tiny_pools_give_each_readable_text_once(texts, count):
    assert len(labelling_order(fenlei.train(rules="a -> A"), texts)) == count
