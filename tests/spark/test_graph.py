import random

import pytest

from fuzzyspark.spark import graph
from tests.oracle.graphs import parts


def labelled(edges):
    found = {}
    for node, label in graph.find_components(edges).collect():
        found.setdefault(label, set()).add(node)
    return sorted(map(sorted, found.values()))


def count_rounds(monkeypatch, few_edges):
    rounds, contracted = [], graph._contract
    monkeypatch.setattr(graph, "TASK_BYTES", 2 * few_edges * graph._LABELLING_BYTES)
    monkeypatch.setattr(graph, "_contract", lambda g, seed: rounds.append(seed) or contracted(g, seed))
    return rounds


def test_components_of_a_random_graph(spark, monkeypatch):
    rounds, draw = count_rounds(monkeypatch, 5), random.Random(1)
    edges = [tuple(draw.sample(range(120), 2)) for _ in range(80)]
    expected = {frozenset(part) for part in parts(range(120), edges).values() if len(part) > 1}
    assert labelled(spark.createDataFrame(edges, "a long, b long")) == sorted(map(sorted, expected))
    assert len(rounds) > 1


@pytest.mark.parametrize(("links", "most"), [(1000, 8), pytest.param(100_000, 17, marks=pytest.mark.slow)])
@pytest.mark.long
def test_a_chain_ends_in_a_logarithmic_number_of_rounds(spark, monkeypatch, links, most):
    rounds = count_rounds(monkeypatch, 50)
    assert labelled(spark.range(links).selectExpr("id AS a", "id + 1 AS b")) == [list(range(links + 1))]
    assert 2 < len(rounds) <= most
