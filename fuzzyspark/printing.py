"""What the results that people read have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from os import PathLike
from pathlib import Path

from fuzzyspark.errors import ConfigError


class Printed:
    """Shows its `__str__` in a console and in a notebook."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(str(self))}</pre>'


@contextmanager
def guard_write(path: str | PathLike[str]) -> Iterator[None]:
    """Makes the file's folder, and words any failure."""
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}") from None


def make_printable(text: str) -> str:
    """With a space for each character that would steer a terminal, or end a line."""
    return "".join(each if each.isprintable() else " " for each in text)
