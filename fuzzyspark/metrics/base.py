"""What a metric provides, and the two kinds of bound that the search understands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from rapidfuzz import process

from fuzzyspark.kernels.sparse import Vectors
from fuzzyspark.metrics.linear import LinearBound
from fuzzyspark.model import Model
from fuzzyspark.text.codes import Codes
from fuzzyspark.text.rarity import Rarity
from fuzzyspark.text.strings import Texts
from fuzzyspark.text.terms import Cutter

_CACHED_PAIRS = 2048
"""Few enough that their strings stay in the processor's cache from one step of scoring to the next."""

LimitMap = Callable[[np.ndarray], np.ndarray]
"""From each left row's lowest useful similarity (above 0) to the limit that a probe must search for."""


def keep_limit(similarity: np.ndarray) -> np.ndarray:
    return similarity


@dataclass(frozen=True)
class CharacterProbe:
    """Finds the pairs that share `limit * size` characters; see `kernels.need` for the shapes."""

    shape: int
    left: tuple[Texts, ...]
    right: tuple[Texts, ...]
    """Forms of the same strings, which differ only in the order of their characters."""
    limit: LimitMap = keep_limit
    ordered: bool = True
    """Whether the shared characters must come in the same order, in at least one form."""
    prefix: int = 0
    """Look only at pairs that start with this many equal characters."""


@dataclass(frozen=True)
class VectorProbe:
    """Finds the pairs whose dot product reaches `limit`."""

    left: Vectors
    right: Vectors
    limit: LimitMap = keep_limit
    norms: tuple[int, int] = (2, 2)
    """The norm in which each side's vectors are at most 1: (2, 2), (1, 0) or (0, 1); 0 is the maximum."""
    right_norms: np.ndarray | None = None
    """What each right vector was divided by, if each term had only a few different weights before that."""
    ceiling: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray] | None = None
    """A cheap upper bound on the similarity of listed pairs, given one on their dot products."""


Probe = CharacterProbe | VectorProbe


class Scores(NamedTuple):
    similarity: np.ndarray
    distance: np.ndarray | None = None


class Metric(Model):
    """A similarity in 0..1 between two strings that are not empty."""

    name: str
    has_distance: ClassVar[bool] = False
    """Whether it counts edits, never fewer than Damerau-Levenshtein does, and so takes `max_distance`."""
    footprint: ClassVar[float] = 1
    """Memory for each character of a tile, relative to a plain edit metric. Tiles shrink to match."""
    fan_out: ClassVar[float | None] = None
    """If it has `make_codes`, about how many codes a left and a right string have between them."""
    default_threshold: ClassVar[float | None] = None
    """Its own limit, where the user sets none anywhere."""
    levels: ClassVar[tuple[float, ...]] = (0.75, 0.6, 0.45, 0.3)
    """The limits that a search for the best matches tries in turn."""

    def to_config(self) -> Any:
        options = super().to_config()
        return {"name": self.name} | options if options else self.name

    @property
    def weighed_terms(self) -> tuple[Cutter, ...]:
        """The terms whose rarity among the reference values `prepare` needs."""
        return ()

    def prepare(self, texts: Texts, rarity: Rarity | None) -> Any:
        """Whatever `score` and `probes` need of one side. The strings are normalised; some may be empty."""
        return texts

    def score(self, left: Any, right: Any, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray) -> Scores:
        """The scores of the pairs `(i, j)`. One below its cutoff may come back as any value below it."""
        raise NotImplementedError

    def score_within(
        self, left: Any, right: Any, i: np.ndarray, j: np.ndarray, cutoff: np.ndarray, edits: int | None
    ) -> Scores:
        """As `score`, but a distance above `edits` may come back as any distance above it."""
        return self.score(left, right, i, j, cutoff)

    def make_probes(self, left: Any, right: Any) -> Sequence[Probe]:
        """Searches that between them find every pair that reaches a similarity."""
        raise NotImplementedError

    def make_codes(self, side: Any, *, left: bool) -> Codes:
        """Blocking codes, of which any two strings that score above 0 share one."""
        raise NotImplementedError

    def make_linear_bound(self, left: Any, right: Any, near: float) -> LinearBound | None:
        """A linear bound on the score, if it has one, that is tight for scores `near` this one, in 0..1."""
        return None


def score_pairs(
    scorer: Any, left: Texts, right: Texts, i: np.ndarray, j: np.ndarray, cutoff: int | None = None
) -> np.ndarray:
    """A rapidfuzz scorer's value for each listed pair."""
    scores, (ours, i), (theirs, j) = np.empty(len(i)), left.narrow(i), right.narrow(j)
    for start in range(0, len(i), _CACHED_PAIRS):
        pairs = slice(start, start + _CACHED_PAIRS)
        sides = ours[i[pairs]].tolist(), theirs[j[pairs]].tolist()
        scores[pairs] = process.cpdist(*sides, scorer=scorer, score_cutoff=cutoff, dtype=np.float64)
    return scores
