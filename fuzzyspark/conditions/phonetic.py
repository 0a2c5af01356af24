"""The `Phonetic` condition."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import AfterValidator, Field

from fuzzyspark.conditions.base import Condition, Outcome, Side, Values, score_yes_or_no
from fuzzyspark.text.codes import Codes, RowCodes
from fuzzyspark.text.phonetic import check_code
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts

PhoneticCode = Annotated[str, AfterValidator(check_code)]


class Phonetic(Condition):
    """Holds when the values have a phonetic code in common. `length` cuts each word's code short."""

    kind: Literal["phonetic"] = "phonetic"
    code: PhoneticCode = "double_metaphone"
    length: int | None = Field(None, ge=1)
    fan_out: ClassVar[float] = 2.5

    def prepare(self, columns: Sequence[Texts], rarity: Rarity | None) -> Values:
        codes = Codes.from_sounds(columns[0], self.code, self.length)
        return Values(columns[0].lengths > 0, codes.by_row(len(columns[0])))

    def compare(self, left: RowCodes, right: RowCodes, i: np.ndarray, j: np.ndarray, cutoff: Any) -> Outcome:
        return score_yes_or_no(left.find_lowest_shared(right, i, j)[0])

    def make_codes(self, values: Values, side: Side) -> Codes:
        return values.data.codes

    def explain_failure(self, left: RowCodes, right: RowCodes) -> str:
        return "no code is shared"
