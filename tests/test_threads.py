import threading
import time

import pytest
import torch

from gust_train.threads import on_device, one_ahead, side_by_side

pytestmark = pytest.mark.usefixtures("two_threads")


def test_pieces_run_at_once_and_come_back_in_order():
    both = threading.Barrier(2, timeout=30)

    def meet(number):
        both.wait()
        return number**2

    assert side_by_side(meet, range(6)) == [0, 1, 4, 9, 16, 25]


@pytest.mark.parametrize(("threads", "pieces", "each"), [(2, 1, 2), (2, 4, 1), (3, 4, 1), (8, 4, 2)])
def test_the_threads_are_shared_out_and_given_back(threads, pieces, each):
    torch.set_num_threads(threads)
    assert side_by_side(lambda _: torch.get_num_threads(), range(pieces)) == [each] * pieces
    later = []
    thread = threading.Thread(target=lambda: later.append(torch.get_num_threads()))
    thread.start()
    thread.join()
    assert [torch.get_num_threads(), *later] == [threads, threads]


def test_a_failure_is_raised_and_ends_the_other_piece():
    started, steps = threading.Event(), []

    def work(number):
        if number:
            started.wait(30)
            raise FloatingPointError
        started.set()
        for step in range(3000):
            side_by_side(steps.append, [step])
            time.sleep(0.01)

    with pytest.raises(FloatingPointError):
        side_by_side(work, range(2))
    assert len(steps) < 3000


def test_a_gpu_is_called_from_one_thread():
    assert set(on_device(torch.device("mps"), lambda _: threading.get_ident(), range(4))) == {threading.get_ident()}


def test_the_next_result_is_made_meanwhile_and_no_more():
    made = [threading.Event() for _ in range(5)]
    results = one_ahead(lambda number: made[number].set() or number, range(5))
    assert next(results) == 0
    assert made[1].wait(30)
    results.close()
    assert not made[2].is_set()
    assert list(one_ahead(str, range(3))) == ["0", "1", "2"]
