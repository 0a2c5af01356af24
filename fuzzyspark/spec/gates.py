"""Gates that hold when two values are equal, differ, or sound alike."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from fuzzyspark.spec.base import Condition, Input, Normalize, Outcome, Side, Values
from fuzzyspark.text.codes import Codes, RowCodes
from fuzzyspark.text.phonetic import check_code, phonetic_codes
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.texts import Texts


class Exact(Condition):
    """Holds when the values are equal. Any comparable type; with `normalize`, strings equal after it."""

    kind: Literal["exact"] = "exact"
    normalize: Normalize = None

    @property
    def inputs(self) -> tuple[Input, ...]:
        return (Input("text" if self.normalize else "any", self.left, self.right),)

    def compare(self, left: Texts, right: Texts, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray) -> Outcome:
        return _yes_or_no(left.strings[i] == right.strings[j])

    @property
    def fan_out(self) -> float:
        return 2

    def codes(self, values: Values, side: Side) -> Codes:
        return Codes.of_texts(values.data)


class Different(Condition):
    """Holds when the values differ. Keeps a vendor, or a row, from matching itself."""

    kind: Literal["different"] = "different"
    encoding = "any"

    def compare(self, left: Texts, right: Texts, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray) -> Outcome:
        return _yes_or_no(left.strings[i] != right.strings[j])


def _known_code(code: str) -> str:
    check_code(code)
    return code


PhoneticCode = Annotated[str, AfterValidator(_known_code)]


class Phonetic(Condition):
    """Holds when the values have a phonetic code in common. `length` cuts each word's code short."""

    kind: Literal["phonetic"] = "phonetic"
    code: PhoneticCode = "double_metaphone"
    length: int | None = Field(None, ge=1)

    def prepare(self, columns: Sequence[Texts], rarity: Rarity | None) -> Values:
        codes = Codes.of_lists(phonetic_codes(columns[0].strings.tolist(), self.code, self.length))
        return Values(columns[0].lengths > 0, codes.by_row(len(columns[0])))

    def compare(
        self, left: RowCodes, right: RowCodes, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray
    ) -> Outcome:
        return _yes_or_no(left.lowest_shared(right, i, j)[0])

    @property
    def fan_out(self) -> float:
        return 2.5

    def codes(self, values: Values, side: Side) -> Codes:
        return values.data.codes


def _yes_or_no(holds: np.ndarray) -> Outcome:
    return Outcome(holds, np.ones(len(holds)))
