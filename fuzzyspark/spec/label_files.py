"""The cells of a file of decided pairs, and the escapes for what a sheet cannot hold."""

import csv
import io
import re
import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from fuzzyspark.errors import ConfigError

Grid = Sequence[Sequence[Any]]

# Control characters and the like, the start of an escape of ours, and the start of one of Excel's.
_UNWRITABLE = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]|<(?=U\+[0-9A-F]{4}>)|x(?=[0-9A-Fa-f]{4}_)")
_ESCAPE = re.compile(r"<U\+([0-9A-F]{4})>")


def escaped(text: str) -> str:
    """The text with each character that a sheet would lose written as <U+000D>."""
    return _UNWRITABLE.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


def spreadsheets() -> ModuleType:
    try:
        import openpyxl
    except ImportError:
        raise ConfigError("a review sheet needs openpyxl: pip install 'fuzzyspark[xlsx]'") from None
    return openpyxl


def read_grids(path: str | PathLike[str]) -> list[Grid]:
    """Each sheet of a workbook, or a CSV file as it reads with each of the usual separators."""
    file = Path(path).expanduser()
    try:
        grids = _sheets(file) if file.suffix.lower() == ".xlsx" else _readings(file)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except ConfigError:
        raise
    except (BadZipFile, csv.Error, KeyError, SyntaxError, ValueError):
        raise ConfigError(f"cannot read {path}: save it as .xlsx, or as CSV in UTF-8") from None
    return [[[_unescaped(cell) for cell in row] for row in grid] for grid in grids]


def _sheets(file: Path) -> list[Grid]:
    spreadsheets()
    with warnings.catch_warnings(action="ignore"):  # about styles that openpyxl cannot keep
        sheets = pd.read_excel(file, None, header=None, dtype=str, keep_default_na=False, engine="openpyxl")
    return [sheet.fillna("").to_numpy().tolist() for sheet in sheets.values()]


def _readings(file: Path) -> list[Grid]:
    text = file.read_bytes().decode("utf-8-sig")
    return [list(csv.reader(io.StringIO(text, newline=""), delimiter=each)) for each in ",;\t"]
