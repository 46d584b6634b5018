from dataclasses import replace

from benchmarks import few_labels
from benchmarks.harness import corpora, peers
from fenlei import Document


def test_a_row_of_the_summary_gives_every_system_the_same_inputs():
    plan = few_labels.systems(few_labels.SUMMARISED)
    trials = [trial for row in plan.values() for trial in row.values()]
    numbered = {name: {n: trials.index(t) for n, t in row.items()} for name, row in plan.items()}
    for row in few_labels.summary(numbered).values():
        shown = {system: trials[int(float(number))] for system, number in row.items()}
        assert len({trial.shape for trial in shown.values()}) == 1
        assert shown["fenlei"].peer is None
        assert shown["scikit-learn"].peer.package == "scikit-learn"
        assert shown["fastText"].peer.subwords == (1, 2)


def test_fasttext_may_choose_subwords_on_short_texts_only():
    short = corpora.Corpus("banking77", [Document("my card")], [])
    long = replace(short, train=[Document("my card " * 100)])
    assert {peer.subwords for peer in peers.fasttext_variants(short)} == {None, (3, 5)}
    assert {peer.subwords for peer in peers.fasttext_variants(long)} == {None}
