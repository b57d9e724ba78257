"""The library's random streams, against NumPy's Philox."""

import ctypes as c

import numpy as np
import pytest
from support import BUILD


@pytest.mark.parametrize("seed", range(3))
def test_the_bits_are_philox(seed):
    draw = c.CDLL(str(BUILD / "libevoke.so")).evoke_random_bits
    draw.restype = c.c_uint64
    words = np.random.default_rng(seed).integers(2**64, size=6, dtype=np.uint64)
    stream = (c.c_uint64 * 11)(*map(int, words))  # an evoke_random, with nothing drawn yet
    words[2] -= 1  # NumPy counts before it draws
    theirs = np.random.Philox(key=words[:2], counter=words[2:]).random_raw((250, 4))
    assert [draw(stream) for _ in range(1000)] == theirs[:, ::-1].ravel().tolist()
