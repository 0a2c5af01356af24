"""Imports point one way, and the heavy libraries stay where they belong."""

import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "fuzzyspark"
LAYERS = [
    "errors",
    "model",
    "tables",
    "kernels",
    "text",
    "metrics",
    "spec",
    "core",
    "spark",
    "report",
    "api",
    "job",
]


@pytest.mark.parametrize("layer", LAYERS[2:])
def test_a_layer_imports_only_from_earlier_ones(layer):
    source = "".join(path.read_text() for path in (PACKAGE / layer).rglob("*.py"))
    imported = set(re.findall(r"^\s*(?:from|import) (?:fuzzyspark\.)?(\w+)", source, re.MULTILINE))
    assert not imported & set(LAYERS[LAYERS.index(layer) + 1 :])
    assert ("numba" in imported) == (layer == "kernels")
    assert "pyspark" not in imported or LAYERS.index(layer) >= LAYERS.index("spark")
