"""Counting in all lanes at once, with one bitmap for each binary digit of the counts."""

from typing import Any

import numpy as np

from fuzzyspark.kernels.jit import inline
from fuzzyspark.kernels.lanes import fill, load, store

DIGITS = 24


@inline
def _add(a: Any, b: Any, c: Any) -> Any:
    """A full adder: the sum's digit, and its carry."""
    either = a ^ b
    return either ^ c, (a & b) | (either & c)


@inline
def select_at_most(
    budget: int, table: np.ndarray, rows: np.ndarray, start: int, stop: int, digits: np.ndarray
) -> Any:
    """The lanes in which at most `budget` of the bitmaps `table[rows[start:stop]]` are set.

    The counters start so high that one more than the budget overflows them. Their two lowest digits stay
    in registers; `digits` is scratch for the rest.
    """
    high = 0
    while 4 << high <= budget:
        high += 1
    preload = (4 << high) - 1 - budget
    ones, twos, over = fill(preload), fill(preload >> 1), fill(0)
    for digit in range(high):
        store(digits, digit, fill(preload >> (2 + digit)))
    p = start
    while p < stop:
        at = np.uint64(p)
        if p + 4 <= stop:
            ones, first = _add(ones, load(table, rows[at]), load(table, rows[at + np.uint64(1)]))
            ones, second = _add(
                ones, load(table, rows[at + np.uint64(2)]), load(table, rows[at + np.uint64(3)])
            )
            twos, carry = _add(twos, first, second)
            p += 4
        else:
            bitmap = load(table, rows[at])
            ones, carry = ones ^ bitmap, ones & bitmap
            twos, carry = twos ^ carry, twos & carry
            p += 1
        for digit in range(high):
            value = load(digits, digit)
            store(digits, digit, value ^ carry)
            carry = value & carry
        over = over | carry
    return ~over
