"""What a blank value is, in Python and in Spark: one that shows nothing."""

import numpy as np

from fuzzyspark.text.strings import Texts

_SPACES = [point for point in range(0x3001) if chr(point).isspace()]
# Soft hyphens, joiners, marks of direction, variation selectors and the byte order mark.
_INVISIBLE = [0xAD, 0x61C, 0x180E, *range(0x200B, 0x2010), *range(0x202A, 0x202F), *range(0x2060, 0x2070)]
_INVISIBLE += [*range(0xFE00, 0xFE10), 0xFEFF]

BLANKS = "".join(map(chr, _SPACES + _INVISIBLE))
VISIBLE = f"[^{BLANKS}]"
"""A pattern for Spark's `rlike`, whose own class of white space has only ASCII's."""


def empty_blanks(texts: Texts) -> Texts:
    filled = np.flatnonzero(texts.lengths)
    suspects = filled[np.isin(texts.points[texts.offsets[filled]], _SPACES + _INVISIBLE)]
    rows = suspects[[not each.strip(BLANKS) for each in texts.pick(suspects)]]
    return texts.patch(rows, Texts([""] * len(rows))) if len(rows) else texts
