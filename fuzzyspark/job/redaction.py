"""Keeps secrets out of logs, error messages and summaries."""

import re
from typing import Any
from urllib.parse import unquote

HIDDEN = "***"
_WORDS = (
    r"pass(?:word|wd|phrase)?(?![a-z])|pwd|secret|token|credential|sig(?:nature)?(?![a-z])|key|auth|sas\b"
)
_SECRET_NAME = re.compile(_WORDS, re.IGNORECASE)
_CONNECTION_SETTING = re.compile(r"^spark\.|\.options\.|\.url$")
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

    def note_setting(self, place: str, value: str) -> None:
        """Find the secrets that are written out in a config value."""
        connection = _CONNECTION_SETTING.search(place)
        if connection and _SECRET_NAME.search(place[connection.start() :]):
            self._values.add(value)
        if connection or (place.endswith(".path") and "://" in value):
            for pattern in _INSIDE_ADDRESS:
                for secret in pattern.findall(value):
                    self._values |= {secret, unquote(secret)}

    def hide(self, value: Any) -> Any:
        """A copy of a text, or of nested lists and dicts, without the secrets."""
        if isinstance(value, dict):
            return {key: self.hide(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.hide(each) for each in value]
        if isinstance(value, str):
            for secret in sorted(filter(None, self._values), key=len, reverse=True):
                # A very short value would otherwise be cut out of ordinary words and numbers.
                edge = r"[\w.]" if len(secret) < 4 else "(?!)"
                value = re.sub(f"(?<!{edge}){re.escape(secret)}(?!{edge})", HIDDEN, value)
        return value
