import numpy as np
import pytest

from gust_train.evaluation.results import PairedTest, Result, Summary, paired_tests, signed_rank_test, summarize
from gust_train.evaluation.scorecard import Measured


def results(model, values, floor=0.1):
    return [Result(model, design, "", 8, 8, {"shape": Measured(value, floor)}) for design, value in values.items()]


def test_tests_pair_by_design_and_use_only_those_in_common():
    ours = {design: 10.0 * design for design in range(8)}
    theirs = {design: 10.1 * design for design in range(9, 1, -1)}
    scored = results("a", ours) + results("b", theirs) + results("c", {20: 1.0})
    expected = PairedTest("shape", "a", "b", 6, pytest.approx(-0.45), pytest.approx(2 / 2**6))
    assert paired_tests(scored, ["a", "b", "c"]) == [expected]


def test_the_test_gives_the_published_value_for_darwins_plants():
    differences = np.array([6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75])
    assert signed_rank_test(differences) == pytest.approx(0.041, abs=5e-4)


def test_equal_models_do_not_differ_and_one_design_is_no_test():
    assert signed_rank_test(np.zeros(10)) == 1
    assert signed_rank_test(np.array([3.0])) is None


def test_a_summary_is_over_designs():
    scored = results("a", {0: 1.0, 1: 3.0}) + results("b", {0: 7.0}, floor=None)
    assert summarize(scored, "a") == {"shape": Summary(2, 2, pytest.approx(1), 0.1)}
    assert summarize(scored, "b") == {"shape": Summary(1, 7, None, None)}
