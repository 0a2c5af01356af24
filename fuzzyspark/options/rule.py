"""A rule: conditions with their threshold, as `learn` makes them and as a config holds them."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from fuzzyspark.conditions.base import Condition, Similarity
from fuzzyspark.conditions.registry import Conditions
from fuzzyspark.errors import ConfigError, describe_unknown
from fuzzyspark.model import Model
from fuzzyspark.options.probability import Probability
from fuzzyspark.options.toml_files import read_tables, write_tables
from fuzzyspark.printing import Printed, guard_write, make_printable

Linkage = Literal["center", "connected", "average"]
_SAVED = ("threshold", "linkage", "probability", "on")
_WIDEST = 32
_OPENING = "# A fuzzyspark rule."


class Rule(Printed, Model):
    """Conditions, and the defaults that go with them. Give it as `on`; print it to see its evidence."""

    on: Conditions
    threshold: Similarity | None = None
    probability: Probability | None = None
    linkage: Linkage | None = None
    evidence: Mapping[str, str] = Field(default_factory=dict)
    """What was seen of each condition, by its name."""
    notes: tuple[str, ...] = ()
    """What it was learned from, and the columns that were left out."""

    def __eq__(self, other: object) -> bool:
        """Rules are equal if they match alike, whatever is known of their evidence."""
        return isinstance(other, Rule) and self.list_options() == other.list_options()

    def __hash__(self) -> int:
        return hash(self.on)

    def list_options(self) -> dict[str, Any]:
        """The arguments that it stands for."""
        return {name: value for name in _SAVED if (value := getattr(self, name)) is not None}

    def __str__(self) -> str:
        rows = [["column", "comparison", "weight", "if missing", "evidence" if self.evidence else ""]]
        rows += [
            [*row, self.evidence.get(each.name, "")]
            for each, row in zip(self.on, list_rule_rows(self.on), strict=True)
        ]
        for row in rows:
            row[0] = row[0] if len(row[0]) <= _WIDEST else row[0][: _WIDEST - 1] + "…"
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        limits = [
            f"{name} {value}"
            for name in ("threshold", "linkage")
            if (value := getattr(self, name)) is not None
        ]
        return "\n".join([*lines, "", ", ".join(limits), *self.notes]).strip()

    def to_toml(self, sources: Mapping[str, Mapping[str, Any]] | None = None) -> str:
        """A config's `[join]`, or with a linkage its `[group]`, after any tables that name the inputs."""
        lines = [f"{_OPENING} Edit it as any config.", "", *str(self).splitlines()]
        comments = "\n".join([lines[0], *(f"# {make_printable(each)}".rstrip() for each in lines[1:])])
        tables = {**(sources or {}), "group" if self.linkage else "join": self.list_options()}
        return f"{comments}\n\n{write_tables(tables)}"

    def save(self, path: str | PathLike[str], sources: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        """Write it as TOML. It replaces an earlier rule, and no other file."""
        with guard_write(path):
            check_rule_path(path)
            Path(path).write_text(self.to_toml(sources), encoding="utf-8")


def list_rule_rows(conditions: Sequence[Condition]) -> list[list[str]]:
    """Each condition's columns, comparison, share of the weight, and treatment of a missing value."""
    total = sum(each.weight for each in conditions) or 1
    return [
        [
            each.describe_columns(),
            each.describe_method(),
            f"{each.weight / total:.0%}" if each.weight else "must hold",
            str(each.missing) if each.assumed is None else f"{each.assumed:g}",
        ]
        for each in conditions
    ]


def check_rule_path(path: str | PathLike[str]) -> None:
    if Path(path).exists():
        with open(path, "rb") as file:
            if file.read(len(_OPENING)) not in (_OPENING.encode(), b""):
                raise ConfigError(f"{path} exists and is not a saved rule: name another file")


def load_rule(path: str | PathLike[str]) -> Rule:
    """The rule in a file that `Rule.save` wrote, or in the `[join]` or `[group]` table of any config."""
    tables = read_tables(path)
    table = tables.get("join", tables.get("group"))
    if not isinstance(table, dict) or "on" not in table:
        raise ConfigError(f"{path} holds no rule: it needs a [join] or [group] table with on")
    for name in table.keys() - set(_SAVED):  # other keys belong to the job
        if get_close_matches(name, _SAVED, cutoff=0.75):
            raise ConfigError(f"{path}: {describe_unknown('key', name, _SAVED)}")
    try:
        return Rule(**{name: value for name, value in table.items() if name in _SAVED})
    except ConfigError as error:
        raise ConfigError(*(f"{path}: {each}" for each in error.problems)) from None


def expand_rule(options: Any, unwanted: str = "") -> Any:
    """Arguments in which a `Rule` as `on`, or a saved one as `rule`, has given way to what it stands for."""
    if not isinstance(options, dict):
        return options
    options = dict(options)
    if (path := options.pop("rule", None)) is not None:
        if options.get("on") is not None or not isinstance(path, str | PathLike):
            raise ConfigError("rule is the path of a saved rule, and takes the place of on")
        options["on"] = load_rule(path)
    if not isinstance(rule := options.get("on"), Rule):
        return options
    defaults = rule.list_options()
    defaults.pop(unwanted, None)
    if options.get("bands") and options.get("bands_by") != "confidence":
        defaults.pop("threshold", None)
    given = {name: value for name, value in options.items() if value is not None or name not in defaults}
    return defaults | given | {"on": rule.on}
