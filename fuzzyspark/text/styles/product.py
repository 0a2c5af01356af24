"""Products' names."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from fuzzyspark.text.number_words import write_last_roman, write_roman
from fuzzyspark.text.styles.base import Conflict, Style, Wording, find_swapped_numbers
from fuzzyspark.text.word_pairs import split_words
from fuzzyspark.text.word_steps import WordStep

_THOUSANDS = re.compile(r"\.(?<=[1-9]\.)(?=000(?!\d))|,(?<=\d,)(?<!\b0,)(?=\d{3}(?!\d))")
_DECIMAL_COMMA = re.compile(r",(?<=\d,)(?=\d)")
_SLASH = re.compile("[/¼½¾]")
_FRACTION = re.compile(r"(?<![\w/.])(?:(\d{1,3})[ -]?)??(?:(?<!\d)(1/2|[13]/4|[1357]/8)|([¼½¾]))(?![\d/])")
_SIGNS = {'"': " inch ", "”": " inch ", "″": " inch ", "+": " plus "}
_SIGN = re.compile(r"""["”″+](?<=\d.)(?!\d)""")
_PART_NUMBER = re.compile(r"\b(?![a-z]+\d+\b)[a-z-]{2,8}\d[\w/-]{2,20}")
_NUMBER = re.compile(r"\d{1,12}(?:\.\d{1,12})?|\.\d{1,12}")
_SCALES = [
    {"kg": 9, "g": 6, "mg": 3, "mcg": 0},
    {"l": 3, "ml": 0},
    {"m": 3, "cm": 1, "mm": 0},
    {"tb": 3, "gb": 0},
    {"кг": 6, "г": 3, "мг": 0},
    {"л": 3, "мл": 0},
]
"""Powers of ten, from the largest unit down."""
_UNITS = {unit: (power, scale) for scale in _SCALES for unit, power in scale.items()}
_UNITS |= {"cl": (1, _SCALES[1]), "dl": (2, _SCALES[1])}
_VARIANTS = frozenset(
    [
        "plus",
        "max",
        "mini",
        "pro",
        "ultra",
        "lite",
        "xl",
        "xs",
        "se",
        "ti",
        "zero",
        "diet",
        "light",
        "without",
        "non",
    ]
)
"""A model with one of these is another model than the one without."""


class ProductStyle(Style):
    is_reworded = True

    def rewrite(self, text: str, region: str | None) -> str:
        text = _DECIMAL_COMMA.sub(".", _THOUSANDS.sub("", text))
        text = _FRACTION.sub(_write_fraction, text) if _SLASH.search(text) else text
        return _SIGN.sub(lambda found: _SIGNS[found[0]], text)

    def list_last_steps(self) -> dict[str, WordStep]:
        return {"quantities": _convert_units, "numerals": write_roman, "last numeral": write_last_roman}

    def read(self, text: str, written: str) -> Wording:
        """The letters of a part number count as part of it, and so conflict with no word."""
        coded = {
            each for code in _PART_NUMBER.findall(written.lower()) for each in re.findall("[a-z]+", code)
        }
        return Wording([word for word in split_words(text) if word not in coded], {})

    def judge_rest(
        self, ours: Wording, theirs: Wording, left: list[str], right: list[str]
    ) -> Conflict | None:
        if len(left) + len(right) == 1:
            (word,), words = left + right, (ours if left else theirs).words
            after_number = words.index(word) > 0 and words[words.index(word) - 1][0].isdigit()
            if word in _VARIANTS or (word in ("a", "c", "e", "s") and after_number):
                return "".join(left), "".join(right)
        amounts = [_list_amounts(each.words) for each in (ours, theirs)]
        for unit in amounts[0].keys() & amounts[1].keys():
            if amounts[0][unit].isdisjoint(amounts[1][unit]):
                return f"{min(amounts[0][unit])} {unit}", f"{min(amounts[1][unit])} {unit}"
        return find_swapped_numbers(ours.words, theirs.words)


def _write_fraction(found: re.Match[str]) -> str:
    part = Fraction(found[2]) if found[2] else unicodedata.numeric(found[3])
    return f"{int(found[1] or 0) + float(part):g}"


def _list_amounts(words: list[str]) -> dict[str, set[str]]:
    amounts: dict[str, set[str]] = {}
    for number, unit in pairwise(words):
        if unit in _UNITS and number[0].isdigit():
            amounts.setdefault(unit, set()).add(number)
    return amounts


def _convert_units(words: list[str]) -> list[str]:
    """A metric quantity gets the largest unit of which it has at least one."""
    if _UNITS.keys().isdisjoint(words):
        return words
    words = list(words)
    for at in range(1, len(words)):
        if words[at] in _UNITS and _NUMBER.fullmatch(words[at - 1]):
            power, scale = _UNITS[words[at]]
            amount = Decimal(words[at - 1]).scaleb(power)
            unit = next((each for each in scale if amount >= 10 ** scale[each]), list(scale)[-1])
            words[at - 1 : at + 1] = f"{amount.scaleb(-scale[unit]).normalize():f}", unit
    return words
