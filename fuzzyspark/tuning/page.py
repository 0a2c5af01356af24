"""The page of `tune`. Its script draws everything from one block of JSON, and sets values only as text."""

import json
import re
from difflib import SequenceMatcher
from importlib.resources import files
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fuzzyspark.errors import ConfigError
from fuzzyspark.reporting.phrases import describe_condition, format_count
from fuzzyspark.tuning.findings import Findings
from fuzzyspark.tuning.threshold import AMBIGUOUS, THRESHOLDS

_ASSETS = files("fuzzyspark.tuning") / "assets"
_SIGNATURE = b'<meta name="generator" content="fuzzyspark tune">'
_SHOWN = 7
_CHARACTERS = 200
_WORD = re.compile(r"\w+")


def check_page_path(path: str | PathLike[str]) -> None:
    if Path(path).exists():
        with open(path, "rb") as file:
            if _SIGNATURE not in file.read(500):
                raise ConfigError(f"{path} exists and is not a page of tune: name another file")


def render_page(tuning: Findings) -> str:
    data = json.dumps(_collect_data(tuning), separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    parts = {name: (_ASSETS / f"page.{name}").read_text("utf-8") for name in ("html", "css", "js")}
    parts["data"] = data
    return re.sub(r"/\*(css|js|data)\*/", lambda found: parts[found[1]], parts["html"])


def _collect_data(tuning: Findings) -> dict[str, Any]:
    options, values, curve = tuning.options, tuning.values, tuning.curve
    best = tuning.pairs.drop_duplicates("i").sort_values(["similarity", "i"])
    bins = best.groupby(np.searchsorted(THRESHOLDS, best.similarity, "right"))
    edges = best[(bins.cumcount() < _SHOWN) | (bins.cumcount(ascending=False) < _SHOWN)]
    basis = "all" if tuning.complete else "a sample of"
    lone_right = ", without unmatched right rows" if options.how in ("right", "full") else ""
    return {
        "subject": f"{', '.join(map(describe_condition, options.on))} · "
        f"{options.how} join, keep {options.keep} · "
        f"{format_count(tuning.left_rows, 'left row')}, {format_count(tuning.right_rows, 'right row')} · "
        f"from {basis} {format_count(len(values), 'distinct left value')}",
        "suggested": tuning.suggested_threshold,
        "given": tuning.given_threshold,
        "reason": tuning.reason,
        "leftRows": tuning.left_rows,
        "outputNote": ("at most" if options.keep == "one_to_one" else "in the result") + lone_right,
        "ambiguousNote": f"a rival match within {AMBIGUOUS:g}",
        "curve": _list_records(curve.reset_index()),
        "config": [tuning.config_lines(each) for each in curve.index],
        "pairs": [_show_pair(tuning, pair) for pair in edges.itertuples()],
        "shown": _SHOWN,
        "unmatched": _list_unmatched(tuning, best),
        "metrics": None if tuning.metrics is None else _list_records(tuning.metrics),
        "labelNote": tuning.label_note,
    }


def _list_records(frame: pd.DataFrame) -> Any:
    return json.loads(frame.to_json(orient="records", double_precision=6))


def _show_value(tuning: Findings, side: Any, values: tuple[str, ...]) -> str:
    text = " · ".join(values[at] for at in tuning.columns(side).values())
    return text if len(text) <= _CHARACTERS else text[: _CHARACTERS - 1] + "…"


def _show_pair(tuning: Findings, pair: Any) -> dict[str, Any]:
    left, right = mark_differences(
        _show_value(tuning, "left", tuning.values.left[pair.i]), _show_value(tuning, "right", pair.right)
    )
    return {"score": pair.similarity, "left": left, "right": right}


def _list_unmatched(tuning: Findings, best: pd.DataFrame) -> list[dict[str, Any]]:
    """The left values that are among the commonest unmatched ones at any threshold, the commonest first."""
    values = tuning.values.join(best.set_index("i")[["similarity", "right"]]).fillna({"similarity": -1})
    values = values.sort_values("rows", ascending=False, kind="stable")
    shown = {i for limit in tuning.curve.index for i in values.index[values.similarity < limit][:_SHOWN]}
    return [
        {
            "value": _show_value(tuning, "left", each.left),
            "rows": each.rows,
            "score": each.similarity,
            "nearest": _show_value(tuning, "right", each.right) if each.similarity >= 0 else "",
        }
        for each in values[values.index.isin(shown)].itertuples()
    ]


def mark_differences(left: str, right: str) -> list[list[tuple[str, bool]]]:
    """Each text in runs, marked where the other lacks them. Letter case and word order are not marked."""
    folded = ["".join(each.lower()[0] for each in text) for text in (left, right)]
    shared = set(_WORD.findall(folded[0])) & set(_WORD.findall(folded[1]))
    marks, rests = [], []
    for text in folded:
        marked = np.array([not each.isspace() for each in text], bool)
        for word in _WORD.finditer(text):
            marked[word.start() : word.end()] = word[0] not in shared
        marks.append(marked)
        rests.append(np.flatnonzero(marked))
    ours, theirs = ([text[at] for at in rest] for text, rest in zip(folded, rests, strict=True))
    for *starts, size in SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks():
        if size > 1 or max(len(ours), len(theirs)) < 12:  # in a long text, one shared letter is chance
            for marked, rest, start in zip(marks, rests, starts, strict=True):
                marked[rest[start : start + size]] = False
    return [
        [
            ("".join(letter for letter, _ in run), mark)
            for mark, run in groupby(zip(text, marked.tolist(), strict=True), key=lambda each: each[1])
        ]
        for text, marked in zip((left, right), marks, strict=True)
    ]
