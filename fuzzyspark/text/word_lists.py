"""Reads word lists and synonym tables: those in `lists/`, and users' own."""

import io
import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

from cleanco.termdata import terms_by_country, terms_by_type

from fuzzyspark.errors import ConfigError, describe_unknown
from fuzzyspark.tables.csv_text import read_csv
from fuzzyspark.tables.layout import FileLayout, TableFile
from fuzzyspark.text.given_names import list_usual_forms

_BUILT_IN = files("fuzzyspark.text") / "lists"
_HEADING = re.compile(
    "(abbreviation|alias|canonical|expansion|from|full|key|long|meaning|name|nickname|original|replacement"
    "|short|source|standard|synonym|target|term|to|value|variant|word)s?([ _](form|name|value))?",
    re.IGNORECASE,
)
_NO_LEGAL_FORMS = {
    "private",
    "unlimited",
    "spa",
    "sad",
    "sal",
    "sap",
    "sem",
    "sep",
    "ses",
    "vat",
    "cio",
    "coop",
    "ent",
    "etat",
}


def word_list(source: str | PathLike[str]) -> list[str]:
    """The words or phrases of a built-in list, such as "english", or of a text file with one a line."""
    words = [line.strip() for line in _read(source, ".txt").splitlines() if line.strip()]
    return words + _list_packaged_legal_forms() if str(source).lower() == "legal_forms" else words


def _list_packaged_legal_forms() -> list[str]:
    """Those of `cleanco`, but for any that are more often initials or a word."""
    terms = {term for table in (terms_by_type, terms_by_country) for each in table.values() for term in each}
    letters = {term: "".join(filter(str.isalpha, term)) for term in terms}
    return sorted(term for term in terms if len(letters[term]) > 2 and letters[term] not in _NO_LEGAL_FORMS)


def read_synonym_pairs(source: Any) -> list[tuple[str, str]]:
    """(variant, standard form) pairs from a built-in table, a CSV file, a dict or a list of pairs.

    A dict maps a variant to its standard form, or a standard form to a list of its variants.
    """
    if isinstance(source, str) and source.lower() == "nicknames":
        return list(list_usual_forms().items())
    if isinstance(source, str | PathLike):
        return _parse_pairs(_read(source, ".csv"), source)
    if isinstance(source, Mapping):
        pairs = []
        for key, value in source.items():
            several = isinstance(value, list | tuple | set)
            pairs += [(variant, key) for variant in value] if several else [(key, value)]
    else:
        pairs = list(source) if isinstance(source, Iterable) else [source]
    for pair in pairs:
        if not (isinstance(pair, list | tuple) and [isinstance(text, str) for text in pair] == [True, True]):
            raise ConfigError(
                f"{pair!r} is not a pair of texts. Write {{'NY': 'New York'}} or a CSV file's path"
            )
    return [(variant, standard) for variant, standard in pairs]


def _read(source: str | PathLike[str], suffix: str) -> str:
    built_in = {
        each.name.removesuffix(suffix): each for each in _BUILT_IN.iterdir() if each.name.endswith(suffix)
    }
    file = built_in.get(source.lower()) if isinstance(source, str) else None
    try:
        return (file or Path(source)).read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        names = sorted({"nicknames" if each == "usual_names" else each for each in built_in})
        raise ConfigError(f"no such file, and {describe_unknown('list', str(source), names)}") from None
    except OSError as error:
        raise ConfigError(f"cannot read {source}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{source} is not UTF-8 text. Save it as UTF-8") from None


def _parse_pairs(text: str, source: object) -> list[tuple[str, str]]:
    file, pairs = TableFile(str(source), FileLayout(names=("variant", "standard")), padded=True), []
    for line, row in read_csv(file, io.BytesIO(text.encode())).rows:
        if len(cells := [cell.strip() for cell in row if cell.strip()]) != 2:
            problem = f"needs 2 values (variant, standard form), but has {len(cells)}"
            raise ConfigError(f"line {line} of {source} {problem}")
        pairs.append((cells[0], cells[1]))
    return pairs[1:] if pairs and all(map(_HEADING.fullmatch, pairs[0])) else pairs
