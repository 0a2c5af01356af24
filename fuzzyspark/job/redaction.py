"""Keeps secrets out of logs, error messages and summaries."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

HIDDEN = "***"
_WORDS = (
    r"pass(?:word|wd|phrase)?(?![a-z])|pwd|secret|token|credential|sig(?:nature)?(?![a-z])|key|auth|sas\b"
)
_SECRET_NAME = re.compile(_WORDS, re.IGNORECASE)
_CONNECTION_SETTING = re.compile(r"^spark\.|\.options\b|\.url$")
_INSIDE_ADDRESS = [
    re.compile(r"://[^/:@\s]*:([^\s]+)@"),  # scheme://user:secret@host
    re.compile(r"^jdbc:oracle:\w+:[^/@]+/(.+)@"),
    re.compile(rf"(?:{_WORDS})\w*\s*=\s*(\{{.*?\}}|\".*?\"|'.*?'|[^&;]+)", re.IGNORECASE),
]


class Secrets:
    """The secret values of one run."""

    def __init__(self) -> None:
        self._values: set[str] = set()

    def note_variable(self, place: str, name: str, value: str) -> None:
        """What the environment gives to a connection is secret, as is any variable with a telling name."""
        if _CONNECTION_SETTING.search(place) or _SECRET_NAME.search(name):
            self._values.add(value)

    def note_settings(self, settings: Any, place: str = "") -> None:
        """Find the secrets that are written out in a config, or in its value at `place`."""
        for key, given in flatten(settings, place):
            value = str(given)
            if _names_a_secret(key):
                self._values.add(value)
            if _CONNECTION_SETTING.search(key) or (key.endswith(".path") and "://" in value):
                for secret in (found for pattern in _INSIDE_ADDRESS for found in pattern.findall(value)):
                    self._values |= {secret, unquote(secret)}

    def hide(self, value: Any, place: str = "") -> Any:
        """A copy of a text, or of a config's nested lists and dicts, without the secrets."""
        if isinstance(value, dict):
            return {key: self.hide(each, f"{place}.{key}".lstrip(".")) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.hide(each, place) for each in value]
        if _names_a_secret(place) or (type(value) in (int, float) and str(value) in self._values):
            return HIDDEN
        if isinstance(value, str):
            for secret in sorted(filter(None, self._values), key=len, reverse=True):
                # A very short value would otherwise be cut out of ordinary words and numbers.
                edge = r"[\w.]" if len(secret) < 4 else "(?!)"
                value = re.sub(f"(?<!{edge}){re.escape(secret)}(?!{edge})", HIDDEN, value)
        return value


def _names_a_secret(place: str) -> bool:
    connection = _CONNECTION_SETTING.search(place)
    return bool(connection and _SECRET_NAME.search(place[connection.start() :]))


def flatten(value: Any, place: str = "", into: Any = dict | list) -> Iterator[tuple[str, Any]]:
    """Each plain value with its dotted key. `into` are the types that are opened."""
    if isinstance(value, into):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flatten(each, f"{place}.{key}".lstrip("."), into)
    else:
        yield place, value
