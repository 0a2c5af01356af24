"""What becomes of one character, whatever stands beside it."""

import re
import unicodedata

from fuzzyspark.kernels.words import Kind

_APOSTROPHES = "'`´‘’‛′ʹʻʼʽʾʿ\u1ffd"
# Unicode would spell some of these out ("TM"), or calls them symbols; in a name they are decoration.
_DECORATION = "™℠®©°"
_ARABIC_STRETCH = "\u0640"
_SAME_SIGN = dict.fromkeys(_APOSTROPHES, "'") | dict.fromkeys("‐‑‒–−", "-") | {"♯": "#", "⁄": "/"}
_PLAIN_LETTERS = {
    **{"æ": "ae", "œ": "oe", "ß": "ss", "þ": "th", "ð": "d", "ı": "i", "ȷ": "j", "ŋ": "n", "ə": "e"},
    **{"Æ": "AE", "Œ": "OE", "ẞ": "SS", "Þ": "TH", "Ð": "D", "Ɖ": "D", "Ŋ": "N", "Ə": "E"},
    **{"ё": "е", "Ё": "Е"},
    # Arabic letters with or without a hamza or dots, and their Persian and Urdu forms.
    **dict.fromkeys("أإآٱ", "ا"),
    **dict.fromkeys("ىیئېے", "ي"),
    **dict.fromkeys("ةۀۃھہ", "ه"),
    **{"ؤ": "و", "ک": "ك"},
}
_MARKED_LATIN = re.compile(r"LATIN (SMALL|CAPITAL) LETTER ([A-Z]) WITH ")


def classify(char: str) -> Kind:
    category = unicodedata.category(char)
    if char.isspace() or category == "Cc":
        return Kind.SPACE
    if category in ("Ps", "Pi") or char in '=<>:;,"':
        return Kind.OPENER
    if category[0] == "P" or category == "Sk" or char in "+|~" or char in _DECORATION:
        return Kind.PUNCTUATION
    if category == "Nd":
        return Kind.DIGIT
    return Kind.SYMBOL if category[0] == "S" else Kind.LETTER


def fold_form(char: str) -> str:
    """Undoes mere typography: width, ligatures, styles of digit, quote and dash, what is invisible."""
    if char in _SAME_SIGN:
        return _SAME_SIGN[char]
    if char in _DECORATION:
        return char
    invisible = unicodedata.category(char) == "Cf" or "VARIATION SELECTOR" in unicodedata.name(char, "")
    if invisible or char == _ARABIC_STRETCH:
        return ""
    if char.isdecimal():
        return str(int(char))
    form = "".join(_SAME_SIGN.get(part, part) for part in unicodedata.normalize("NFKC", char))
    # 1½ is not 11/2.
    return " " + form if unicodedata.decomposition(char).startswith("<fraction>") else form


def may_combine(char: str) -> bool:
    """Whether Unicode composition can merge the character with the one before it, or move it."""
    # The vowels and finals of Hangul, and two vowels of Kirat Rai, are letters that do.
    return (
        unicodedata.category(char)[0] == "M" or "\u1160" <= char <= "\u11ff" or char in "\U00016d67\U00016d68"
    )


def fold_case(char: str) -> str:
    return "i" if char == "İ" else unicodedata.normalize("NFC", char.casefold())


def fold_accent(char: str) -> str:
    """Expects composed text, in which й and が are single characters and so keep their marks."""
    if "\u0300" <= char <= "\u036f" or "\u1dc0" <= char <= "\u1dff" or "\ufe20" <= char <= "\ufe2f":
        return ""
    # Vowel marks are optional in Hebrew and Arabic.
    if unicodedata.category(char) == "Mn" and unicodedata.name(char, "").startswith(("HEBREW", "ARABIC")):
        return ""
    # Greek capitals are written without accents, so a word matches its capitals only if they go.
    if unicodedata.name(char, "").startswith(("LATIN", "GREEK")):
        char = unicodedata.normalize("NFD", char)[0]
    # Unicode does not decompose ø, ł or đ, but their names tell the plain letter.
    if marked := _MARKED_LATIN.match(unicodedata.name(char, "")):
        return marked[2].lower() if marked[1] == "SMALL" else marked[2]
    return _PLAIN_LETTERS.get(char, char)
