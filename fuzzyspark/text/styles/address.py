"""Street addresses."""

import re
from collections.abc import Mapping

from fuzzyspark.text.number_words import LANGUAGES, make_number_writer
from fuzzyspark.text.styles.base import Conflict, Style, Wording, find_swapped_numbers
from fuzzyspark.text.word_steps import WordStep, guard_step

_LETTER_AFTER_HYPHEN = re.compile(r"-(?<=\d-)(?=[^\W\d_]\b)")
_ZIP_PLUS_FOUR = re.compile(r"-(?<=\b\d{5}-)\d{4}\b")
_BIS = re.compile(r"[bB](?:(?<=\d.)|(?<=\d .))(?:is|IS)\b")
_JOINED_POSTCODE = re.compile(r"\d(?:(?<=[A-Z]\d\d)|(?<=[A-Z]\d\d\d)|(?<=[A-Z]\d[A-Z]\d))[A-Z]{2}\b")
_KANJI_NUMBER = re.compile("([一二三四五六七八九]?十)?([一二三四五六七八九])?(?=丁目|番|号)")
_BLOCK_WORD = re.compile(r"(?<=\d)(?:丁目|番地?|号)|(?<=[\u3040-\u9fff])(?=\d)")
_STREET_ENDING = re.compile(r"(?<=[a-z]{3})(?:strasse|straat|str)$")
_UNIT = re.compile(
    r"(?:\b(?:apartment|apt|flat|unit|suite|ste|room|rm|whg|wohnung|appt|appartement|apto|int|interno|кв|квартира)"
    r"\b|#)[\s.#:]*(?:no\b[\s.]*)?0*(\d+|[^\W\d_]\b)",
    re.IGNORECASE,
)
_HOUSE_LETTERS = frozenset("abcdfаб")
"""Not those that stand for a direction or a block."""


class AddressStyle(Style):
    def rewrite(self, text: str, region: str | None) -> str:
        text = _ZIP_PLUS_FOUR.sub("", _LETTER_AFTER_HYPHEN.sub("", text))
        text = _JOINED_POSTCODE.sub(r" \g<0>", _BIS.sub("b", text))
        return text if text.isascii() else _BLOCK_WORD.sub(" ", _KANJI_NUMBER.sub(_write_kanji, text))

    def list_steps(self) -> dict[str, WordStep]:
        return {
            "house numbers": guard_step(
                _regroup, lambda word: word in _HOUSE_LETTERS or _regroup([word]) != [word]
            ),
            "number words": make_number_writer(LANGUAGES),
        }

    def mark(self, written: str) -> Mapping[str, str]:
        found = _UNIT.search(written)
        return {"unit": found[1].lower()} if found else {}

    def judge_rest(
        self, ours: Wording, theirs: Wording, left: list[str], right: list[str]
    ) -> Conflict | None:
        reordered = ours.marks and theirs.marks and sorted(ours.words) == sorted(theirs.words)
        return None if reordered else find_swapped_numbers(ours.words, theirs.words)


def _write_kanji(found: re.Match[str]) -> str:
    tens, ones = ("〇一二三四五六七八九".find((each or "〇")[0]) for each in found.groups())
    return str(10 * abs(tens) + ones) if found[0] else ""


def _regroup(words: list[str]) -> list[str]:
    """012 a becomes 12a, and hauptstr becomes haupt str."""
    result: list[str] = []
    for word in words:
        if word in _HOUSE_LETTERS and result and result[-1].isdigit():
            result[-1] += word
        elif word[0] == "0" and word.isdigit():
            result.append(word.lstrip("0") or "0")
        elif "str" in word and (ending := _STREET_ENDING.search(word)):
            result += word[: ending.start()], "str"
        else:
            result.append(word)
    return result
