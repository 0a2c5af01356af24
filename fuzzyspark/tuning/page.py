"""The page of `tune`. Its script draws everything from one block of JSON, and sets values only as text."""

import json
import re
from collections.abc import Iterable
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fuzzyspark.conditions.base import SIDES, Side
from fuzzyspark.errors import ConfigError
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.options.labels import list_compared
from fuzzyspark.options.rule import list_rule_rows
from fuzzyspark.reporting.phrases import format_count
from fuzzyspark.tuning.differences import mark_differences
from fuzzyspark.tuning.findings import Findings
from fuzzyspark.tuning.threshold import AMBIGUOUS, THRESHOLDS

_ASSETS = files("fuzzyspark.tuning") / "assets"
_SIGNATURE = b'<meta name="generator" content="fuzzyspark tune">'
_SHOWN = 6
_CHARACTERS = 200


def check_page_path(path: str | PathLike[str]) -> None:
    if Path(path).exists():
        with open(path, "rb") as file:
            if _SIGNATURE not in file.read(500):
                raise ConfigError(
                    f"{path} exists and is not a page of tune: move it, or name another file (--out)"
                )


def render_page(tuning: Findings) -> str:
    data = json.dumps(_collect_data(tuning), separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    parts = {name: (_ASSETS / f"page.{name}").read_text("utf-8") for name in ("html", "css", "js")}
    parts["data"] = data
    return re.sub(r"/\*(css|js|data)\*/", lambda found: parts[found[1]], parts["html"])


def _collect_data(tuning: Findings) -> dict[str, Any]:
    options, values, curve = tuning.options, tuning.values, tuning.curve
    best = tuning.pairs.sort_values("height", ascending=False, kind="stable").drop_duplicates("i")
    shown = best if isinstance(options, JoinOptions) else _list_merges(tuning)
    shown = shown.sort_values(["height", "i"])
    bins = shown.groupby(np.searchsorted(THRESHOLDS, shown.height, "right"))
    edges = shown[(bins.cumcount() < _SHOWN) | (bins.cumcount(ascending=False) < _SHOWN)]
    return {
        **_describe_work(tuning),
        "rule": list_rule_rows(options.on),
        "suggested": tuning.suggested_threshold,
        "given": tuning.given_threshold,
        "reason": tuning.reason,
        "leftRows": tuning.left_rows,
        "curve": _list_records(curve.reset_index()),
        "config": list(map(tuning.config_lines, curve.index)),
        "python": list(map(tuning.python_line, curve.index)),
        "pairs": [_show_pair(tuning, pair) for pair in edges.itertuples()],
        "shown": _SHOWN,
        "unmatched": _list_unmatched(tuning, best),
        "causes": list(values[~values.index.isin(best.i)].cause.value_counts().head(_SHOWN).items()),
        "metrics": None if tuning.metrics is None else _list_records(tuning.metrics),
        "labelNote": tuning.label_note,
    }


def _describe_work(tuning: Findings) -> dict[str, Any]:
    options = tuning.options
    values = format_count(len(tuning.values), "distinct value")
    basis = f"from {'all' if tuning.complete else 'a sample of'} {values}"
    if not isinstance(options, JoinOptions):
        return {
            "grouping": True,
            "subject": f"{options.linkage} linkage · {format_count(tuning.left_rows, 'row')} · {basis}",
        }
    sizes = f"{format_count(tuning.left_rows, 'left row')}, {format_count(tuning.right_rows, 'right row')}"
    at_most = options.keep == "one_to_one" or options.bands_by == "confidence"
    lone_right = ", without unmatched right rows" if options.how in ("right", "full") else ""
    return {
        "subject": f"{options.how} join, keep {options.keep} · {sizes} · {basis}",
        "outputNote": ("at most" if at_most else "in the result") + lone_right,
        "ambiguousNote": f"a rival match within {AMBIGUOUS:g}",
    }


def _list_merges(tuning: Findings) -> pd.DataFrame:
    """The closest pair of each merge. Every row of the two groups has seen it, at the same height."""
    return tuning.pairs.sort_values("similarity", ascending=False, kind="stable").drop_duplicates("height")


def _list_records(frame: pd.DataFrame) -> Any:
    return json.loads(frame.to_json(orient="records", double_precision=6))


def _shorten(texts: Iterable[str]) -> str:
    text = " · ".join(filter(None, texts))
    return text if len(text) <= _CHARACTERS else text[: _CHARACTERS - 1] + "…"


def _show_value(tuning: Findings, side: Side, values: tuple[str, ...]) -> str:
    """Without a joined text whose columns are there on their own."""
    places, compared = tuning.columns(side), list_compared(tuning.options.on)
    own = (at for name, at in places.items() if not {*compared[at].columns(side)} < {*places} - {name})
    return _shorten(values[at] for at in own)


def _show_pair(tuning: Findings, pair: Any) -> dict[str, Any]:
    """Comparisons of the same columns share a line, with the part of the similarity that they give."""
    conditions, sides = tuning.options.on, (tuning.values.left[pair.i], pair.right)
    scores = np.where(
        np.isnan(pair.scores), np.array([each.assumed for each in conditions], float), pair.scores
    )
    weights = np.array([each.weight for each in conditions]) * ~np.isnan(scores)
    lines: dict[str, dict[str, Any]] = {}
    for each, weight, score in zip(
        conditions, weights / (weights.sum() or 1), np.nan_to_num(scores), strict=True
    ):
        texts = (
            _shorten(
                values[tuning.columns(side)[label]]
                for label in dict.fromkeys(part.label(side) for part in each.inputs)
            )
            for side, values in zip(SIDES, sides, strict=True)
        )
        left, right = mark_differences(*texts)
        line = {"name": each.describe_columns(), "left": left, "right": right, "part": 0, "most": 0}
        line = lines.setdefault(each.describe_columns(), line)
        line["part"], line["most"] = round(line["part"] + weight * score, 4), round(line["most"] + weight, 4)
    return {"score": pair.height, "similarity": pair.similarity, "lines": list(lines.values())}


def _list_unmatched(tuning: Findings, best: pd.DataFrame) -> list[dict[str, Any]]:
    """The left values that are among the commonest unmatched ones at any threshold, the commonest first."""
    values = tuning.values.join(best.set_index("i")[["height", "right"]].add_prefix("best_"))
    values["score"] = values.filter(["height", "best_height"]).max(axis=1).fillna(-1)
    values = values.sort_values("rows", ascending=False, kind="stable")
    shown = {i for limit in tuning.curve.index for i in values.index[values.score < limit][:_SHOWN]}
    return [
        {
            "value": _show_value(tuning, "left", each.left),
            "rows": each.rows,
            "score": each.score,
            "nearest": _show_value(tuning, "right", each.best_right) if each.best_height >= 0 else None,
            "cause": each.cause,
        }
        for each in values[values.index.isin(shown)].itertuples()
    ]
