from collections import Counter

from benchmarks import grid
from benchmarks.harness import corpora, peers, shapes, weak_supervision
from benchmarks.harness.shapes import Shape
from fenlei import Document
from tests.training.test_more_knowledge import SUBJECTS, texts

CORPUS = corpora.Corpus(
    "made up",
    *(
        [Document(text, labels=(subject,)) for subject in SUBJECTS for text in texts(subject, n, n)]
        for n in (60, 20)
    ),
)


def test_shapes_that_differ_in_knowledge_share_their_examples_and_test():
    plain = shapes.draw(CORPUS, Shape("", examples=5), 0)
    richer = shapes.draw(CORPUS, Shape("", examples=5, rules="half", pool="half"), 0)
    assert (plain.examples, plain.test) == (richer.examples, richer.test)
    assert Counter(corpora.labels(plain.examples)) == {(subject,): 5 for subject in SUBJECTS}
    assert (len(richer.keywords), len(richer.pool)) == (4, 4 * 60)
    assert {document.labels for document in richer.pool} == {None}


def test_a_foreign_feed_is_scored_on_the_wanted_categories_alone():
    drawn = shapes.draw(CORPUS, Shape("", feed="foreign", examples=2), 0)
    assert set(corpora.labels(drawn.test)) == {(), *corpora.labels(drawn.examples)}
    assert corpora.labels(drawn.test).count(()) == 4 * 20


def test_the_self_training_peer_learns_from_the_pool():
    def accuracy(pool):
        drawn = shapes.draw(CORPUS, Shape("", examples=5, pool=pool), 0)
        return corpora.f1(drawn.test, weak_supervision.answer(peers.ScikitLearn(False), drawn))[0]

    assert accuracy("large") > accuracy("")


def test_the_grid_prints_each_cell_that_loses_over_a_point():
    results = dict.fromkeys(grid.cells(), (50.0, 49.2))
    results[next(iter(results))] = (50.0, 48.5)
    rows = grid.tables(results)["grid_losses"].splitlines()[2:]
    assert rows == ["| thucnews: examples 2 + pool large | 50.0 | 48.5 |"]
