import numpy as np
import pytest

from fenlei.training.pool.sizes import fairness, size_powers, with_prior

NONE = np.zeros(3, int)


def settled(beliefs, even=-4, skewed=1, counts=NONE, pull=0):
    sizes, history = beliefs.sum(axis=0), []
    for _ in range(8):
        sizes = with_prior(beliefs, sizes, size_powers(sizes, even, skewed), counts, pull).sum(0)
        history.append(sizes)
    assert history[-1] == pytest.approx(history[-2], abs=3)  # it doesn't swing to and fro
    return sizes


def test_a_class_that_no_document_favours_takes_next_to_none():
    sure = [[0.9, 0.05, 0.05]] * 100 + [[0.05, 0.9, 0.05]] * 100
    sizes = settled(np.float32(sure + [[1 / 3] * 3] * 300), even=1)
    assert sizes[2] < 15 and sizes[0] == pytest.approx(sizes[1])


def test_nearly_even_sizes_are_drawn_together_and_skewed_ones_are_not():
    assert settled(np.float32([[0.4, 0.35, 0.25]] * 600)) == pytest.approx(200, rel=0.1)
    assert settled(np.float32([[0.7, 0.2, 0.1]] * 600))[0] > 420


def test_one_absent_class_among_even_ones_is_not_filled():
    *present, absent = size_powers(np.float32([300] * 29 + [10]), -4, 1)
    assert set(present) == {-4} and absent == 1


def test_the_examples_pull_the_sizes_to_their_own():
    sizes = settled(np.float32([[1 / 3] * 3] * 600), 0, 0, np.array([59, 29, 9]), pull=9 / 2)
    assert sizes == pytest.approx([360, 180, 60], rel=0.25)


@pytest.mark.parametrize(
    ("counts", "fair"), [((60, 30, 10), 1), ((33, 33, 33), 0), ((10, 30, 60), 0), ((0, 0, 0), 0)]
)
def test_only_examples_that_are_like_the_pool_tell_its_sizes(counts, fair):
    classes = np.repeat([0, 1, 2, 0, 1, 2], [*counts, 600, 300, 100])
    scores = 2 * np.eye(3)[classes] + np.random.default_rng(0).normal(size=(len(classes), 3))
    assert fairness(scores, np.arange(sum(counts)), np.array(counts)) == fair


def test_one_starved_class_is_no_sign_of_skew():
    assert set(size_powers(np.float32([700, 650, 750, 100]), -4, 1)) == {-4}
