"""Organisations' names."""

import re
from collections.abc import Mapping
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from fuzzyspark.text.number_words import make_number_writer, write_last_roman
from fuzzyspark.text.styles.base import END, Conflict, Style, Wording
from fuzzyspark.text.word_lists import word_list
from fuzzyspark.text.word_steps import WordStep, make_prefix_remover

_ONE_BEFORE_INITIALS = re.compile(r" I(?=,? [A-Z]\.[A-Z])")
_ITALIAN_FORM = re.compile(r" S\.?p\.?A\b")
"""Told from a spa by its letter case."""
_UNSPACED_FORM = re.compile(
    "株式会社|有限会社|合同会社|合資会社|(?:股份)?有限(?:责任|責任)?公司|주식회사|유한회사|[(（][株有주유][)）]|[㈱㈲㈜]"
)
_SHORT_FORM = "|".join(
    r"\.?".join(each) for each in ("SAS", "SA", "AB", "NV", "BV", "CV", "Oy", "OY", "SRL", "SC")
)
"""In front of a name, these are a legal form or its initials: AB Volvo, but SAS Institute."""
_IN_FRONT = re.compile(rf"{END}({_SHORT_FORM})\.? (?=\w)")
_SEQUELS = frozenset(map(str, range(2, 20)))
_LONG_FORMS = ("limited", "corporation", "incorporated", "company", "aktiengesellschaft", "limitada")


class CompanyStyle(Style):
    def rewrite(self, text: str, region: str | None) -> str:
        text = _IN_FRONT.sub(END, _ITALIAN_FORM.sub("", _ONE_BEFORE_INITIALS.sub(" 1", text)))
        return text if text.isascii() else _UNSPACED_FORM.sub(" ", text)

    def list_steps(self) -> dict[str, WordStep]:
        leading = (tuple(each.split()) for each in word_list("leading_legal_forms"))
        return {
            "legal form in front": make_prefix_remover(leading),
            "mistyped legal form": _mend_last,
            "number words": make_number_writer(("en",)),
        }

    def list_last_steps(self) -> dict[str, WordStep]:
        return {"last numeral": write_last_roman}

    def judge_rest(
        self, ours: Wording, theirs: Wording, left: list[str], right: list[str]
    ) -> Conflict | None:
        """A fund is not its successor, Fund II."""
        (word, *others), last = left + right or [""], (ours if left else theirs).words[-1]
        return ("".join(left), "".join(right)) if not others and word == last and word in _SEQUELS else None

    def mark(self, written: str) -> Mapping[str, str]:
        found = _IN_FRONT.match(END + written[:9])
        return {"in front": found[1].lower().replace(".", "")} if found else {}


def _mend_last(words: list[str]) -> list[str]:
    return [*words[:-1], form] if len(words) > 1 and (form := _mend(words[-1])) != words[-1] else words


@lru_cache(maxsize=1 << 18)
def _mend(word: str) -> str:
    found = len(word) > 5 and process.extractOne(word, _LONG_FORMS, scorer=OSA.distance, score_cutoff=1)
    return found[0] if found else word
