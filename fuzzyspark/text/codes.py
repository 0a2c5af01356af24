"""Blocking codes: 64-bit numbers given to rows, such that only rows with a common one need be compared."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fuzzyspark.kernels.pairs import find_lowest_shared
from fuzzyspark.kernels.terms import combine_hashes, hash_slices
from fuzzyspark.text.phonetic import PhoneticCodes
from fuzzyspark.text.ranges import expand_ranges
from fuzzyspark.text.strings import Texts


class Codes(NamedTuple):
    """Entries of (row, code), in row order. A row may have several entries or none."""

    rows: np.ndarray
    values: np.ndarray

    @classmethod
    def same(cls, rows: int) -> "Codes":
        """One block that holds this many rows."""
        return cls(np.arange(rows), np.zeros(rows, np.int64))

    @classmethod
    def from_slices(cls, texts: Texts, rows: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> "Codes":
        """The hash of `texts[row][start:stop]` for each entry."""
        values, base = np.empty(len(rows), np.int64), texts.offsets[rows]
        hash_slices(texts.points, base + starts, base + stops, values)
        return cls(rows, values)

    @classmethod
    def from_texts(cls, texts: Texts, prefix: int | None = None) -> "Codes":
        """The hash of each string that is not empty, or of its first characters."""
        rows = np.flatnonzero(texts.lengths)
        stops = texts.lengths[rows] if prefix is None else np.minimum(texts.lengths[rows], prefix)
        return cls.from_slices(texts, rows, np.zeros_like(rows), stops)

    @classmethod
    def from_lists(cls, lists: Sequence[Sequence[str]]) -> "Codes":
        """The hashes of each row's strings."""
        flat = cls.from_texts(Texts([each for strings in lists for each in strings]))
        rows = np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.int64, len(lists)))
        return cls(rows[flat.rows], flat.values)

    @classmethod
    def from_sounds(cls, texts: Texts, code: str, length: int | None) -> "Codes":
        """The hashes of each string's phonetic codes."""
        rows, codes = PhoneticCodes(texts, code, length).list_all()
        return cls(rows, cls.from_texts(codes).values)

    @classmethod
    def union(cls, parts: Sequence["Codes"]) -> "Codes":
        """Rows share a code of the union if they share one of any part."""
        if len(parts) == 1:
            return parts[0]
        rows = np.concatenate([part.rows for part in parts])
        values = np.concatenate([combine_codes(part.values, n) for n, part in enumerate(parts)])
        return cls(rows, values).take(np.argsort(rows, kind="stable"))

    def product(self, other: "Codes") -> "Codes":
        """Rows share a code of the product if they share one of each."""
        offsets = other.offsets(int(self.rows.max(initial=-1)) + 1)
        mine, theirs = expand_ranges(offsets[self.rows], np.diff(offsets)[self.rows])
        return Codes(self.rows[mine], combine_codes(self.values[mine], other.values[theirs]))

    def take(self, entries: np.ndarray | slice) -> "Codes":
        return Codes(self.rows[entries], self.values[entries])

    def offsets(self, rows: int) -> np.ndarray:
        """Where each of the first `rows` rows' entries start."""
        return np.concatenate([[0], np.cumsum(np.bincount(self.rows, minlength=rows)[:rows])])

    def by_row(self, rows: int) -> "RowCodes":
        return RowCodes(self, self.offsets(rows))


class RowCodes(NamedTuple):
    """Codes that can be looked up by row."""

    codes: Codes
    offsets: np.ndarray

    def of(self, rows: np.ndarray) -> Codes:
        """The entries of some rows, listed from the lowest up."""
        if len(rows) == len(self.offsets) - 1:
            return self.codes
        return self.codes.take(
            expand_ranges(self.offsets[rows], self.offsets[rows + 1] - self.offsets[rows])[1]
        )

    def find_lowest_shared(
        self, other: "RowCodes", i: np.ndarray, j: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each pair, whether its rows share a code, and the lowest that they share."""
        shared, lowest = np.zeros(len(i), bool), np.zeros(len(i), np.int64)
        find_lowest_shared(
            self.offsets, self.codes.values, other.offsets, other.codes.values, i, j, shared, lowest
        )
        return shared, lowest


def combine_codes(first: np.ndarray, second: np.ndarray | int) -> np.ndarray:
    """A well-spread hash of each pair of integers."""
    out = np.empty(len(first), np.int64)
    combine_hashes(first, np.full(len(first), second, np.int64), out)
    return out
