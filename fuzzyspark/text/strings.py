"""A column of strings in three forms: Python's for rapidfuzz, code points for kernels, and Arrow's UTF-8."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fuzzyspark.kernels.features import copy_runs
from fuzzyspark.text.ranges import make_offsets

_NARROWING = 500
"""Making a few strings alone costs about as much as this many more."""


class Texts:
    """Each form is made when it is first needed, so values that no pair scores never become objects."""

    written: "Texts | None" = None
    """Where it is needed: each string as it was before it was normalised."""
    _picked = 0

    def __init__(self, strings: Sequence[str] | np.ndarray) -> None:
        self.strings = np.asarray(strings, dtype=object)
        self._size = len(self.strings)

    @staticmethod
    def of_points(points: np.ndarray, offsets: np.ndarray) -> "Texts":
        return _PointTexts(points, offsets)

    @staticmethod
    def of_bytes(values: pa.Array) -> "Texts":
        """Each byte that is not UTF-8 becomes a character of its own, so different values stay different."""
        try:
            return _ArrowTexts(values.cast(pa.large_string()))
        except pa.ArrowInvalid:
            return Texts([value.decode("utf-8", "surrogateescape") for value in values.to_pylist()])

    @staticmethod
    def concat(parts: Sequence["Texts"]) -> "Texts":
        if len(parts) == 1:
            return parts[0]
        if all(each.has_strings for each in parts):
            return Texts(np.concatenate([each.strings for each in parts]) if parts else [])
        lengths = np.concatenate([each.lengths for each in parts])
        return _PointTexts(np.concatenate([each.points for each in parts]), make_offsets(lengths))

    def __len__(self) -> int:
        return self._size

    @property
    def has_strings(self) -> bool:
        return "strings" in vars(self)

    @cached_property
    def strings(self) -> np.ndarray:
        spaced, rows = np.zeros(len(self.points) + len(self), np.uint32), np.arange(len(self))
        copy_runs(self.points, self.offsets, rows, 0, spaced, self.offsets[:-1] + rows)
        text = _decode_points(spaced)
        if len(parts := text.split("\0")[:-1]) > len(self):  # a string has a NUL of its own
            parts = [text[start : stop - 1] for start, stop in pairwise(make_offsets(self.lengths + 1))]
        return np.fromiter(parts, object, len(self))

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.fromiter(map(len, self.strings.tolist()), np.int64, len(self))

    @cached_property
    def offsets(self) -> np.ndarray:
        """String `i` is `points[offsets[i]:offsets[i + 1]]`."""
        return make_offsets(self.lengths)

    @cached_property
    def points(self) -> np.ndarray:
        return _encode_points("".join(self.strings.tolist()))

    def to_bytes(self) -> pa.LargeBinaryArray:
        """The reverse of `of_bytes`. Half of a surrogate pair, which that never gives, becomes "?"."""
        points, offsets = self.points, self.offsets
        if len(wide := np.flatnonzero(points > 0x7F)):
            some, points = points[wide], points.copy()
            halves = (some >= 0xD800) & (some <= 0xDFFF)
            points[wide[halves & ((some < 0xDC80) | (some > 0xDCFF))]] = ord("?")
            extra = np.where(halves, 0, 1 + (some > 0x7FF) + (some > 0xFFFF))
            offsets = offsets + make_offsets(extra)[np.searchsorted(wide, offsets)]
        data = _decode_points(points).encode("utf-8", "surrogateescape")
        return pa.Array.from_buffers(
            pa.large_binary(), len(self), [None, *map(pa.py_buffer, (offsets, data))]
        )

    def cut(self, start: int, stop: int) -> "Texts":
        return Texts(self.strings[start:stop])

    def take(self, rows: np.ndarray) -> "Texts":
        if len(rows) >= len(self):  # rows that repeat share one object
            taken = Texts(self.strings[rows])
            taken.lengths = self.lengths[rows]
        else:
            taken = Texts(self.strings[rows]) if self.has_strings else self.gather(rows)
        taken.written = self.written and self.written.take(rows)
        return taken

    def gather(self, rows: np.ndarray) -> "Texts":
        """Some rows, without making objects of them."""
        offsets = make_offsets(self.lengths[rows])
        points = np.empty(offsets[-1], np.uint32)
        copy_runs(
            self.points, self.offsets, rows.astype(np.int64, copy=False), 0, points, offsets[:-1].copy()
        )
        return _PointTexts(points, offsets)

    def narrow(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Strings, and the places of these rows among them. All are made once half as many were asked for."""
        self._picked += len(rows) + _NARROWING
        if self.has_strings or 2 * self._picked > len(self):
            return self.strings, rows
        return self.gather(rows).strings, np.arange(len(rows))

    def pick(self, rows: np.ndarray) -> np.ndarray:
        """`strings[rows]`."""
        strings, places = self.narrow(rows)
        return strings[places]

    def patch(self, rows: np.ndarray, others: "Texts") -> "Texts":
        """A copy with other strings in these rows."""
        places = np.arange(len(self))
        places[rows] = len(self) + np.arange(len(rows))
        return Texts.concat([self, others]).gather(places)


class _PointTexts(Texts):
    def __init__(self, points: np.ndarray, offsets: np.ndarray) -> None:
        points.flags.writeable = False  # like any others, so that no kernel is compiled twice
        self.points, self.offsets, self.lengths, self._size = (
            points,
            offsets,
            np.diff(offsets),
            len(offsets) - 1,
        )


class _ArrowTexts(Texts):
    def __init__(self, values: pa.LargeStringArray) -> None:
        self._values, self._size = values, len(values)

    @cached_property
    def strings(self) -> np.ndarray:
        return self._values.to_numpy(zero_copy_only=False)

    @cached_property
    def lengths(self) -> np.ndarray:
        return pc.utf8_length(self._values).to_numpy().copy()

    @cached_property
    def points(self) -> np.ndarray:
        whole = pa.LargeListArray.from_arrays([0, len(self)], self._values)
        return _encode_points(pc.binary_join(whole, pa.scalar("", pa.large_string()))[0].as_py())

    def to_bytes(self) -> pa.LargeBinaryArray:
        return self._values.cast(pa.large_binary())

    def cut(self, start: int, stop: int) -> Texts:
        return _ArrowTexts(self._values[start:stop])

    def gather(self, rows: np.ndarray) -> Texts:
        return _ArrowTexts(self._values.take(rows))


def _encode_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _decode_points(points: np.ndarray) -> str:
    return str(points.data, "utf-32-le", "surrogatepass")
