"""Writing every script in Latin letters.

`anyascii` spells one character at a time. The rules here first settle those that depend on their neighbours,
and the vowels that it leaves out.
"""

import re
import unicodedata
from functools import cache
from itertools import groupby

from anyascii import anyascii

_ARABIC_VOWEL = "اآويیى"
_CONSONANT = "[\u0915-\u0939\u0995-\u09b9]\u093c?"
"""Of Devanagari or Bengali."""

_RULES = {
    "ARABIC": [
        ("[\u064b-\u065f\u0670\u0640]", ""),
        (r"\bال(?=\w\w)", "al "),
        (r"\b[اإأ](?=[ويی])", ""),
        (f"[يی](?=[{_ARABIC_VOWEL}])(?<!\\w.)", "y"),
        (f"و(?<![^\\W{_ARABIC_VOWEL}].)(?=[{_ARABIC_VOWEL}])", "w"),
        ("[يیئ]", "i"),
        ("[وؤۆ]", "o"),
        (r"[اأآىة]|ه\b", "a"),
        ("[إےێ]", "e"),
    ],
    "HEBREW": [
        ("[\u0591-\u05bd\u05bf-\u05c7]", ""),
        ("ג['׳]", "j"),
        ("[צץ]['׳]", "ch"),
        (r"\bא(?=[וי])", ""),
        (r"וו|\bו(?<!\w.)(?=[אי])", "v"),
        ("יי", "ei"),
        ("י", "i"),
        ("ו", "o"),
        (r"[אע]|ה\b", "a"),
        ("ב", "b"),
        ("פ", "p"),
        ("כ", "k"),
    ],
    "GREEK": [
        ("(?i)ο[υύ]", "ou"),
        ("(?i)α[υύ]", "av"),
        ("(?i)ε[υύ]", "ev"),
        (r"(?i)\bμπ", "b"),
        (r"(?i)\bντ", "d"),
    ],
    "ARMENIAN": [("(?i)ու", "u")],
    "CYRILLIC": [("(?i)дж", "j"), ("(?i)[ьъ]", "")],
    # A consonant with no vowel sign has an a, except at the end of a word.
    "DEVANAGARI": [
        ("\u0902(?![प-म])", "n"),
        ("च", "cह"),
        ("[शष]", "sह"),
        (f"({_CONSONANT})(?={_CONSONANT})", r"\1a"),
    ],
    "BENGALI": [("ং", "ng"), ("[শষ]", "sহ"), (f"({_CONSONANT})(?={_CONSONANT})", r"\1a")],
}
_RESPELLINGS = {
    # Of what `anyascii` gives for a run of the script's characters.
    "HANGUL": [
        ("(?<=[^aeiouy])eu(?![aeiou]{2})", ""),
        ("eo", "o"),
        ("ae", "a"),
        ("(?<=[^l])l(?=[aeiouy])", "r"),
    ],
    "KATAKANA": [
        ("(?<=[sc]h|.j)iy", ""),
        ("(?<=[^aeiou])iy", "y"),
        ("t(?=[kps])(?!su)", ""),
        ("(?<=[td])ei", "i"),
        ("(?<=f)u(?=[aeio])", ""),
    ],
}
_RESPELLINGS["HIRAGANA"] = _RESPELLINGS["KATAKANA"]


def transliterate(text: str) -> str:
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text)
    for script in sorted(_RULES.keys() & map(_name_script, text)):
        text = _apply(_RULES[script], text)
    return "".join(_spell("".join(run), script) for script, run in groupby(text, _name_script))


@cache
def _name_script(char: str) -> str:
    """Empty for what stays as it is."""
    script = re.split("[ -]", unicodedata.name(char, ""))[0]
    return script if unicodedata.category(char)[0] in "LM" and script not in ("LATIN", "MODIFIER") else ""


def _apply(rules: list[tuple[str, str]], text: str) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def _spell(run: str, script: str) -> str:
    if not script:
        return run
    spelt = re.sub("['`]", "", anyascii(run))
    return _apply(_RESPELLINGS[script], spelt.lower()) if script in _RESPELLINGS else spelt
