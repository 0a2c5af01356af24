"""Other ways to find the same pairs on two threads. Each is handed normalised text, at no cost to it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from common import seconds
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel, JaroWinkler, Levenshtein


class Found(NamedTuple):
    setup: float
    """Seconds that do not grow with the number of left rows searched."""
    search: float
    i: np.ndarray
    j: np.ndarray
    scores: np.ndarray


Peer = Callable[[Sequence[str], Sequence[str], float, bool], Found]


def _as_written(texts: Sequence[str]) -> Sequence[str]:
    return texts


def _sorted_words(texts: Sequence[str]) -> Sequence[str]:
    """As `any_order` sorts them: the words with a digit keep their order among themselves."""

    def rearrange(words: list[str]) -> str:
        numbers = {word for word in words if not word.isalpha() and any(map(str.isdecimal, word))}
        written = (word for word in words if word in numbers)
        return " ".join(next(written) if word in numbers else word for word in sorted(words))

    return [rearrange(text.split()) for text in texts]


def matcher(*scorers: tuple[Any, Callable[[Sequence[str]], Sequence[str]]], scale: int = 1) -> Peer:
    """rapidfuzz's `Matcher.within`, or `Matcher.best`, once for each scorer."""

    def run(left: Sequence[str], right: Sequence[str], threshold: float, best: bool) -> Found:
        runs = []
        for scorer, form in scorers:
            setup, index = seconds(lambda scorer=scorer, form=form: process.Matcher(form(right), scorer))
            search = index.best if best else index.within
            cutoff = max(threshold * scale - 1e-9, 0)
            took, found = seconds(
                lambda search=search, form=form, cutoff=cutoff: search(
                    form(left), score_cutoff=cutoff, workers=2
                )
            )
            runs.append((setup, took, found.query_indices, found.indices, found.scores / scale))
        setups, searches, *pairs = zip(*runs, strict=True)
        return Found(sum(setups), sum(searches), *map(np.concatenate, pairs))

    return run


def sparse_dot(left: Sequence[str], right: Sequence[str], threshold: float, best: bool) -> Found:
    """scikit-learn's TF-IDF of 3-grams, and sparse_dot_topn. Its weights differ a little from ours."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sparse_dot_topn import sp_matmul_topn

    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    setup, reference = seconds(lambda: vectorizer.fit_transform(right).T.tocsr())
    top = 1 if best else 200
    search, found = seconds(
        lambda: sp_matmul_topn(vectorizer.transform(left), reference, top, threshold, n_threads=2)
    )
    pairs = found.tocoo()
    return Found(setup, search, pairs.row, pairs.col, pairs.data)


PEERS: dict[str, Peer] = {
    "levenshtein": matcher((Levenshtein.normalized_similarity, _as_written)),
    "jaro_winkler": matcher((JaroWinkler.similarity, _as_written)),
    "any_order": matcher(
        (Indel.normalized_similarity, _as_written), (Indel.normalized_similarity, _sorted_words)
    ),
    "token_set": matcher((fuzz.token_set_ratio, _as_written), scale=100),
    "tfidf": sparse_dot,
    "hybrid": sparse_dot,
    "company": sparse_dot,
}
