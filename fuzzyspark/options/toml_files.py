"""Reading and writing the TOML of configs and rules."""

import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w

from fuzzyspark.conditions.base import Condition
from fuzzyspark.conditions.presets import shorten_config
from fuzzyspark.errors import ConfigError
from fuzzyspark.model import Model


def read_tables(path: str | PathLike[str]) -> dict[str, Any]:
    """The content of a config file."""
    try:
        return tomllib.loads(Path(path).expanduser().read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"cannot read the config {path}: {error.strerror}") from None
    except UnicodeError:
        raise ConfigError(f"{path} is not UTF-8; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from None


def write_tables(tables: Mapping[str, Mapping[str, Any]]) -> str:
    """TOML that a person can edit: it leaves out defaults, and gives each listed model a table of its own."""
    blocks = []
    for name, table in tables.items():
        lists = {key: value for key, value in table.items() if isinstance(value, tuple)}
        plain = {key: value for key, value in table.items() if key not in lists and value is not None}
        blocks.append(f"[{name}]\n{_write_keys(plain)}")
        for key, models in lists.items():
            blocks += [f"[[{name}.{key}]]\n{_write_keys(describe_value(each))}" for each in models]
    return "\n".join(blocks)


def _write_keys(table: Mapping[str, Any]) -> str:
    return "".join(f"{key} = {_write_value(describe_value(value))}\n" for key, value in table.items())


def _write_value(value: Any) -> str:
    """On one line, which `tomli_w` does not do for lists and tables."""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_write_value(each)}' for key, each in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_write_value, value))}]"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").rstrip("\n")


def describe_value(value: Any) -> Any:
    """The value in plain lists and dicts, as a config has it."""
    if isinstance(value, tuple | list):
        return ["" if each is None else describe_value(each) for each in value]
    value = shorten_config(value) if isinstance(value, Condition) else value
    value = value.to_config() if isinstance(value, Model) else value
    return {key: describe_value(each) for key, each in value.items()} if isinstance(value, dict) else value
