"""Estimating the time of a weighted scan from a trial on a sample. Work is counted, never timed."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fuzzyspark.kernels.lanes import WIDTH
from fuzzyspark.search.blocks import Pairs
from fuzzyspark.search.weighted import BATCH_FEATURES, WeightedScan, Work

THRIFTS = (0.01, 0.03, 0.1, 0.3)
"""From exact weights towards few adders; see `kernels.circuits.round_weights`."""
TRIAL_NS = 3e7
"""About what trials cost. A search that is expected to take less is simply run."""
_LEFT_ROWS, _STRIPS = 128, 8

# Measured costs, in nanoseconds.
_STEP_NS = 5
_CIRCUIT_NS = 15
_LISTED_NS = 30
_SUMMED_NS = 50
_LEFT_FEATURE_NS = 60
_RIGHT_FEATURE_NS = 15
_MARK_NS = 3


class Size(NamedTuple):
    """The entries on each side of a search, and the pairs that their blocks hold."""

    left: int
    right: int
    pairs: float


class ScanCost(NamedTuple):
    nanoseconds: float
    thrift: float


def sample_left(rows: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).choice(rows, min(_LEFT_ROWS, len(rows)), replace=False)


def sample_right(rows: np.ndarray) -> np.ndarray:
    """A few whole strips, evenly spread."""
    if len(rows) <= _STRIPS * WIDTH:
        return rows
    starts = (np.arange(_STRIPS) * 2 + 1) * len(rows) // (2 * _STRIPS) - WIDTH // 2
    return rows[(starts[:, None] + np.arange(WIDTH)).ravel()]


def estimate_least_time(size: Size, features: float) -> float:
    """What a scan of rows with this many features costs, however few pairs pass."""
    circuits = size.pairs / WIDTH + size.left
    return circuits * _CIRCUIT_NS + features * (size.left * _LEFT_FEATURE_NS + size.right * _RIGHT_FEATURE_NS)


def try_scan(
    scan: WeightedScan, search: Callable[[float], Iterator[Pairs]], size: Size, proposal_ns: float
) -> ScanCost:
    """The best thrift for a scan of this size. `search` runs `scan`, which has a sample, in one block."""
    left, right = len(scan.left_sizes), len(scan.scales)
    features, slots = scan.left_sizes.mean(), len(scan.right.slots) / right + scan.blank / WIDTH
    passes = 1 + size.pairs / size.right * features / BATCH_FEATURES
    fixed = estimate_least_time(size, features) + passes * size.right * slots * _MARK_NS
    best = ScanCost(np.inf, THRIFTS[0])
    for thrift in THRIFTS:
        work = scan.work = Work()
        proposed = sum(len(i) for i, _ in search(thrift))
        adding = (size.pairs / WIDTH + size.left) * work.steps / max(work.circuits, 1) * _STEP_NS
        checking = (
            work.listed * _LISTED_NS + work.summed * (_SUMMED_NS + 2 * features) + proposed * proposal_ns
        )
        checking *= size.pairs / (left * right)
        best = min(best, ScanCost(fixed + adding + checking, thrift))
        if checking > adding or best.thrift != thrift:  # fewer adders would only let more pairs pass
            break
    return best
