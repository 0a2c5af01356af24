"""Made-up left rows that can have no true match, and so show what scores chance gives."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fuzzyspark.conditions.base import ColumnPair
from fuzzyspark.scoring.key_table import KeyTable
from fuzzyspark.scoring.keys import join_fields
from fuzzyspark.scoring.plan import Plan

DECOYS = 800
_MOST_WORDS = 100


def make_decoys(plan: Plan, sample: pa.Array) -> pa.Array:
    """Keys in which each column, and each word of a text, comes from another sampled row."""
    table, rng = KeyTable(plan, "left", sample), np.random.default_rng(0)
    models, donors, texts = np.arange(DECOYS) % len(sample), {}, dict[Any, list[str]]()
    for pair in (each for each in plan.inputs if len(each.columns("left")) == 1):
        values = table.fields[pair].strings
        if pair.encoding == "text" and not pair.listed:
            texts[pair.left] = texts.get(pair.left, _mix_words(values, models, rng))
        # A missing value stays missing, since rows of one kind often lack the same columns.
        others = rng.choice(np.flatnonzero(values != ""), DECOYS) if any(values) else models
        donors[pair] = np.where(values[models] != "", values[others], "")

    def fill(pair: ColumnPair) -> np.ndarray:
        if pair.encoding != "text" or pair.listed:
            return donors[pair]
        parts = (texts.get(name, [""] * DECOYS) for name in pair.columns("left"))
        return np.array([" ".join(filter(None, row)) for row in zip(*parts, strict=True)], object)

    decoys = join_fields(list(map(fill, plan.inputs)))
    return decoys.filter(pc.invert(pc.is_in(decoys, sample)))


def _mix_words(values: np.ndarray, models: np.ndarray, rng: np.random.Generator) -> list[str]:
    """Each has as many words as its model, and each word has that place in some value."""
    split = [each.split()[:_MOST_WORDS] for each in values.tolist()]
    places = [[words[n] for words in split if len(words) > n] for n in range(max(map(len, split)))]
    drawn = [[words[at] for at in rng.integers(len(words), size=len(models))] for words in places]
    return [" ".join(words[row] for words in drawn[: len(split[model])]) for row, model in enumerate(models)]
