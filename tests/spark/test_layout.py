"""Tiles fit their memory and share the work evenly."""

import numpy as np
import pytest

from fuzzyspark.spark.layout import TILE_LOAD, Sizes, lay_out


def sizes(*keys):
    counts = np.array(keys, float)
    return Sizes(counts, counts * 30)


def per_tile(layout, left, right):
    """The left load, right load and pairs of each tile."""
    totals = np.zeros((3, layout.tiles))
    for b, (first, rows, columns) in enumerate(zip(layout.first, layout.rows, layout.columns, strict=True)):
        share = [left.load[b] / rows, right.load[b] / columns, left.keys[b] * right.keys[b] / rows / columns]
        totals[:, first : first + rows * columns] += np.array(share)[:, None]
    return totals


@pytest.mark.parametrize("cores", [1, 2, 64, 1000])
@pytest.mark.parametrize("top", [False, True])
@pytest.mark.parametrize(
    ("left", "right"),
    [
        (sizes(1e7), sizes(1e6)),
        (sizes(7000), sizes(5e6)),
        (sizes(9e6, *[1000] * 1000), sizes(9e6, *[1000] * 1000)),
        (sizes(*[3e5] * 1024), sizes(*[4e5] * 1024)),
        (sizes(0, 5e6), sizes(5e6, 0)),
    ],
)
def test_every_tile_fits_and_every_core_has_one(left, right, cores, top):
    layout = lay_out(left, right, cores, top=top)
    ours, theirs, _ = per_tile(layout, left, right)
    assert ours.max() <= 1.15 * TILE_LOAD
    assert theirs.max() <= 1.25 * TILE_LOAD
    assert (ours + theirs).max() <= 2.2 * TILE_LOAD
    assert layout.tiles >= 0.9 * cores


def test_a_hot_block_is_split_evenly():
    side = sizes(9e6, *[1000] * 1000)
    pairs = per_tile(lay_out(side, side, 64), side, side)[2]
    assert pairs.max() <= 1.01 * np.median(pairs)


def test_a_bucket_that_looked_empty_still_has_a_tile():
    layout = lay_out(sizes(1e6, 0), sizes(1e6, 0), 4)
    assert 0 <= layout.first[1] < layout.tiles


def test_tiny_tables_take_one_task():
    assert lay_out(sizes(50), sizes(50), 1000).tiles == 1
