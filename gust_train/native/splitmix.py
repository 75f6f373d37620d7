"""SplitMix64 (Steele, Lea and Flood, 2014) on a CPU, bit for bit as `randomness` computes it on other devices."""

import numpy as np

from gust_train.native.compiling import entry_point, kernel

INCREMENT = np.uint64(0x9E3779B97F4A7C15)
ROUNDS = ((30, np.uint64(0xBF58476D1CE4E5B9)), (27, np.uint64(0x94D049BB133111EB)), (31, np.uint64(1)))


@kernel
def _scrambled(state: np.uint64) -> np.uint64:
    for shift, multiplier in ROUNDS:
        state = (state ^ state >> np.uint64(shift)) * multiplier
    return state


@entry_point
def fork_keys(keys: np.ndarray, label: int, out: np.ndarray) -> None:
    for index in range(len(keys)):
        out[index] = _scrambled(np.uint64(keys[index] ^ label))


@entry_point
def fill_uniform(keys: np.ndarray, label: int, out: np.ndarray) -> None:
    """Row `i` of `out` gets two numbers from each word of the stream that `label` forks from `keys[i]`."""
    size = out.shape[1]
    words = np.empty((size + 1) // 2, np.uint64)
    halves = words.view(np.int32)
    for index in range(len(keys)):
        state, row = _scrambled(np.uint64(keys[index] ^ label)), out[index]
        for counter in range(len(words)):
            words[counter] = _scrambled(state + np.uint64(counter) * INCREMENT)
        for place in range(size):
            row[place] = (np.float32(halves[place] >> 9) + np.float32(2**22 + 0.5)) * np.float32(2**-23)
