import threading

import pytest

from fenlei.batch.executor import in_order
from fenlei.errors import InputError


def test_results_keep_their_order_and_input_waits_its_turn():
    taken, met = [], threading.Barrier(3, timeout=60)

    def task(item):
        if item < 3:
            met.wait()
        return item

    results = in_order(task, (taken.append(n) or n for n in range(20_000)), 3)
    assert [next(results) for _ in range(200)] == list(range(200))
    assert len(taken) <= 200 + 6


def test_one_job_starts_no_thread():
    assert {*in_order(lambda _: threading.get_ident(), range(3), 1)} == {threading.get_ident()}


@pytest.mark.parametrize("jobs", [1, 2])
def test_at_a_pause_all_results_come_first(jobs):
    seen = []

    def items():
        yield from (0, 1, None)
        assert seen == [0, 1]
        yield 2

    for result in in_order(int, items(), jobs):
        seen.append(result)
    assert seen == [0, 1, 2]


@pytest.mark.parametrize("faulty", ["input", "task"])
def test_all_before_an_error_comes_first(faulty):
    def items():
        yield from range(5 if faulty == "input" else 9)
        raise InputError("a bad item")

    def task(item):
        if item == 5:
            raise InputError("a bad item")
        return item

    seen = []
    with pytest.raises(InputError, match="a bad item"):
        seen.extend(in_order(task, items(), 2))
    assert seen == list(range(5))
