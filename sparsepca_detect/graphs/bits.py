"""Sets of vertices as rows of 64-bit words."""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Words = NDArray[np.uint64]


def pack(matrix: Bools) -> Words:
    """Each row as a set: entry j is bit ``j % 64`` of word ``j // 64``."""
    rows, n = matrix.shape
    packed = np.zeros((rows, -(-n // 64) * 8), np.uint8)
    packed[:, : -(-n // 8)] = np.packbits(matrix, axis=1, bitorder="little")
    return packed.view("<u8")


def unpack(words: Words, n: int) -> Bools:
    """The first n entries of each set."""
    return np.unpackbits(words.view(np.uint8), axis=-1, count=n, bitorder="little").view(bool)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """The number of ones in a word."""
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@njit(inline="always")
def lowest_bit(word: np.uint64) -> int:
    return count_bits(~word & (word - np.uint64(1)))


@njit(inline="always")
def bit(vertex: int) -> np.uint64:
    """The mask of a vertex within its word, which is word ``vertex >> 6``."""
    return np.uint64(1) << np.uint64(vertex & 63)
