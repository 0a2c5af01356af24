"""What to copy into a config or a program, for a threshold."""

import json
from typing import Any

import numpy as np

from fuzzyspark.conditions.base import SIDES, Condition
from fuzzyspark.conditions.registry import CONDITIONS
from fuzzyspark.options.group import GroupOptions
from fuzzyspark.options.join import JoinOptions, MatchOptions
from fuzzyspark.options.toml_files import describe_value

TunedOptions = JoinOptions | GroupOptions

_BY_NAME = ("overrides",)
"""They hold row values, so the call names them and no more."""


def loosen_lone_text(options: MatchOptions) -> list[Condition]:
    """`on`, in which a lone `Text` has lost its own limits, since they are what is tuned."""
    lone = sum(each.graded for each in options.on) == 1
    return [
        each.change(lambda part: part.loosen()) if lone and each.graded and each.limits else each
        for each in options.on
    ]


def _list_changes(options: TunedOptions, threshold: float) -> dict[str, Any]:
    """A threshold below the lowest band takes that band down with it."""
    changes: dict[str, Any] = {"threshold": round(float(threshold), 6)}
    if (
        isinstance(options, JoinOptions)
        and options.bands
        and threshold < min(options.band_similarities, default=0)
    ):
        limit = changes["threshold"]
        if options.probability and options.bands_by == "probability":
            limit = float(f"{0.99 * options.probability.apply(limit):.3g}")
        changes["bands"] = options.bands | {min(options.bands, key=options.bands.__getitem__): limit}
    return changes


def write_config_lines(options: TunedOptions, threshold: float) -> str:
    lines = [
        "[join]" if isinstance(options, JoinOptions) else "[group]",
        f"threshold = {np.format_float_positional(threshold, 6, min_digits=2)}",
    ]
    if bands := _list_changes(options, threshold).get("bands"):
        entries = (f"{json.dumps(name, ensure_ascii=False)} = {limit:g}" for name, limit in bands.items())
        lines.append(f"bands = {{ {', '.join(entries)} }}")
    for each, loosened in zip(options.on, loosen_lone_text(options), strict=True):
        if each != loosened:
            lines.append(
                f'# Remove {each.describe_limits()} from the condition; its metric is "{each.method}".'
            )
    return "\n".join(lines)


def write_python_call(options: TunedOptions, threshold: float) -> str:
    """It calls the tables `left` and `right`, or `df`, and the conditions or the rule `on`."""
    arguments = ["left", "right"] if isinstance(options, JoinOptions) else ["df"]
    loosened = loosen_lone_text(options)
    unchanged = loosened == list(options.on)
    arguments.append("on" if unchanged else f"[{', '.join(map(_write_condition, loosened))}]")
    given = {name: getattr(options, name) for name in options.to_config() if name != "on"}
    given |= {"linkage": options.linkage} if isinstance(options, GroupOptions) and options.probability else {}
    for name, value in (given | _list_changes(options, threshold)).items():
        if name != "probability" or not unchanged:
            arguments.append(f"{name}={name if name in _BY_NAME else repr(describe_value(value))}")
    return f"fs.fuzzy_{'join' if isinstance(options, JoinOptions) else 'group'}({', '.join(arguments)})"


def _write_condition(condition: Condition) -> str:
    fields = describe_value(condition)
    fields.pop("on", None)
    maker = CONDITIONS.get(fields.pop("kind"), type(condition))
    arguments = [
        *map(_write_condition, condition.parts),
        *(repr(fields.pop(side)) for side in SIDES if side in fields),
    ]
    arguments += [f"{name}={each!r}" for name, each in fields.items()]
    return f"fs.{maker.__name__}({', '.join(arguments)})"
