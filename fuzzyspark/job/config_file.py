"""Turns a TOML file, `--set` arguments and environment variables into plain tables."""

import os
import re
import tomllib
from collections.abc import Iterable
from typing import Any

from fuzzyspark.errors import ConfigError
from fuzzyspark.job.redaction import Secrets

_VARIABLE = re.compile(r"\$(\$?)\{(\w+)(?::-([^}]*))?\}")
# A password such as 1.10 or a folder such as 2024_01 must not be read as a number.
_TEXT_KEY = re.compile(r"^spark\.|\.options\.|\.(path|state|rule|table|url|sheet|where|delimiter|concat)$")


def apply_settings(tables: dict[str, Any], settings: Iterable[str]) -> None:
    """Apply `key=value` arguments such as `join.on.0.threshold=0.9`, in place."""
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals or not key:
            raise ConfigError("--set takes key=value, such as --set join.threshold=0.9")
        *parents, last = _split_key(key.strip())
        table: Any = tables
        try:
            for step in parents:
                table = table[int(step)] if isinstance(table, list) else table.setdefault(step, {})
            table[int(last) if isinstance(table, list) else last] = _parse_value(key, text)
        except (AttributeError, IndexError, TypeError, ValueError):
            raise ConfigError(
                f"--set {key}: the config has no such place; lists count from 0, as in join.on.0.metric"
            ) from None


def _split_key(key: str) -> list[str]:
    if key.startswith("spark."):
        return ["spark", key.removeprefix("spark.")]
    place, options, option = key.partition(".options.")
    return re.sub(r"\[(\d+)\]", r".\1", place).split(".") + (["options", option] if options else [])


def _parse_value(key: str, text: str) -> Any:
    if _TEXT_KEY.search(key):
        return text
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def expand_variables(tables: dict[str, Any], secrets: Secrets) -> dict[str, Any]:
    """Fill in `${NAME}` and `${NAME:-default}` in every string, and tell `secrets` what to hide."""
    problems = []

    def fill(found: re.Match[str], place: str) -> str:
        escaped, name, default = found.groups()
        if escaped:
            return found[0][1:]
        value = os.environ.get(name) or default
        if value is None:
            problems.append(f"{place}: the environment variable {name} is not set, or is empty")
            return found[0]
        secrets.note_variable(place, name, value)
        return value

    def expand(value: Any, place: str) -> Any:
        if isinstance(value, dict):
            return {key: expand(each, f"{place}.{key}".lstrip(".")) for key, each in value.items()}
        if isinstance(value, list):
            return [expand(each, f"{place}[{at}]") for at, each in enumerate(value)]
        if isinstance(value, str):
            text = _VARIABLE.sub(lambda found: fill(found, place), value)
            return _parse_value(place, text) if _VARIABLE.fullmatch(value) else text
        return value

    expanded = expand(tables, "")
    secrets.note_settings(expanded)
    if problems:
        raise ConfigError(*problems)
    return expanded
