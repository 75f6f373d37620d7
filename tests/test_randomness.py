from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gust_train import randomness
from gust_train.randomness import Streams

CPU = torch.device("cpu")
WORD = 2**64


def splitmix64(state, count):
    outputs = []
    for _ in range(count):
        state = (state + 0x9E3779B97F4A7C15) % WORD
        mixed = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % WORD
        mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB % WORD
        outputs.append(mixed ^ mixed >> 31)
    return outputs


def numbered(count, name="test"):
    return Streams.named([name], CPU).at(torch.arange(count))


@given(st.integers(-(2**63), 2**63 - 1))
def test_numbered_streams_are_the_outputs_of_splitmix64(key):
    keys = Streams(torch.tensor([key])).at(torch.arange(1, 6)).keys
    assert [word % WORD for word in keys.tolist()] == splitmix64(key, 5)


def test_uniforms_are_the_leading_bits_of_each_half_word():
    streams = numbered(1)
    words = splitmix64(int(streams.fork("label").keys) - 0x9E3779B97F4A7C15, 3)
    halves = [half ^ 2**31 for word in words for half in (word % 2**32, word >> 32)]
    assert streams.uniform("label", 5)[0].tolist() == [((half >> 9) + 0.5) / 2**23 for half in halves[:5]]


@pytest.mark.parametrize(("law", "reference"), [("uniform", stats.uniform), ("normal", stats.norm)])
@pytest.mark.parametrize(("streams", "size"), [(1, 50_000), (50_000, 1)])
def test_distribution_along_and_across_streams(law, reference, streams, size):
    values = getattr(numbered(streams), law)("label", size).flatten()
    assert stats.kstest(values, reference.cdf).pvalue > 0.01


@given(st.lists(st.integers(-(2**63), 2**63 - 1), max_size=5), st.lists(st.integers(0, 9), max_size=3))
def test_a_cpus_kernels_give_the_numbers_that_other_devices_compute(keys, shape):
    streams = Streams(torch.tensor(keys, dtype=torch.int64).repeat_interleave(2)[::2])
    forked, drawn = streams.fork("a", 1).keys, streams.uniform("label", *shape)
    with mock.patch.object(randomness, "_has_kernels", return_value=False):
        assert torch.equal(forked, streams.fork("a", 1).keys)
        assert torch.equal(drawn, streams.uniform("label", *shape))


def test_the_extreme_words_give_finite_normals(monkeypatch):
    monkeypatch.setattr(randomness, "_has_kernels", lambda keys: False)
    halves = torch.tensor([[-(2**31), 2**31 - 1]], dtype=torch.int32)
    streams = numbered(1)
    monkeypatch.setattr(Streams, "fork", lambda self, label: self)
    monkeypatch.setattr("gust_train.randomness._scramble", lambda state: halves.view(torch.int64))
    assert streams.normal("label", 2)[0].tolist() == pytest.approx(stats.norm.ppf([2**-24, 1 - 2**-24]), rel=1e-4)


def test_integers_are_even():
    counts = np.bincount(numbered(14_000).integers("label", 7))
    assert len(counts) == 7
    assert stats.chisquare(counts).pvalue > 0.01


def test_labels_forks_names_neighbours_and_positions_are_independent():
    count = 20_000
    streams = numbered(count + 1)
    own = streams[:count]
    draws = torch.stack(
        [
            *own.normal("a", 3).T,
            own.normal("b"),
            own.fork("a").normal("a"),
            own.fork("a", 1).normal("a"),
            own.fork("a", 2).normal("a"),
            own.fork("a").fork("b").normal("a"),
            own.fork("b").fork("a").normal("a"),
            streams[1:].normal("a"),
            numbered(count, "other").normal("a"),
        ]
    )
    correlations = np.corrcoef(torch.cat([draws, draws**2]))
    different_draws = np.tile(np.eye(len(draws)), (2, 2)) == 0
    assert np.abs(correlations[different_draws]).max() < 4 / count**0.5


@given(st.lists(st.integers(0, 19), max_size=6), st.lists(st.integers(1, 5), max_size=3))
def test_a_draw_does_not_depend_on_its_batch(numbers, shape):
    chosen = torch.tensor(numbers, dtype=torch.int64)
    alone = Streams.named(["test"], CPU).at(chosen).uniform("label", *shape)
    assert torch.equal(alone, numbered(20).uniform("label", *shape)[chosen])


def test_drawing_changes_neither_the_streams_nor_the_global_generator():
    streams, state = numbered(4), torch.get_rng_state()
    assert torch.equal(streams.normal("label", 3), streams.normal("label", 3))
    assert torch.equal(streams.keys, numbered(4).keys)
    assert torch.equal(state, torch.get_rng_state())
