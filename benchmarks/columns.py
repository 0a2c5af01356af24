"""The column functions, each against its library in a plain UDF.

    python benchmarks/columns.py DATA [CASE ...] [--rows 5000 1000000]

A case is a metric, a code or a preset, as the output names it.
Times are Parquet to Parquet in a warm local[2] session. A corpus with too few rows is used whole.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import jellyfish
import pandas as pd
from anyascii import anyascii
from common import bench, corpus, parse_cases, show
from contacts import READERS, generate_contacts
from doublemetaphone import doublemetaphone
from pyspark.sql import Column
from pyspark.sql import functions as F
from rapidfuzz import distance, fuzz
from rapidfuzz.utils import default_process

import fuzzyspark as fs


class Case(NamedTuple):
    ours: Column
    theirs: Column
    source: str = "place_alternates"
    """A corpus, or a column of generated contacts."""


def score_any_order(a: str, b: str) -> float:
    return max(fuzz.ratio(a, b), fuzz.token_sort_ratio(a, b))


def list_cases() -> dict[str, Case]:
    def call(function: Callable[[str], str]) -> Column:
        return F.udf(lambda text: function(text))("text")

    def score(metric: str, scorer: Callable[[str, str], float]) -> Case:
        plain = F.udf(lambda a, b: scorer(default_process(a), default_process(b)), "double")
        return Case(fs.similarity("text", "other", metric), plain("text", "other"))

    def clean(preset: Callable[[str], fs.Text], source: str) -> Case:
        return Case(fs.normalize("text", preset("text").normalize), call(default_process), source)

    any_order = score("any_order", score_any_order)
    return {
        "any_order": any_order,
        "sql_similarity": any_order._replace(ours=F.expr("fuzzy_similarity(text, other)")),
        "sql_normalize": Case(F.expr("fuzzy_normalize(text)"), call(default_process)),
        "sql_phonetic": Case(F.expr("fuzzy_phonetic(text, 'soundex')"), call(jellyfish.soundex)),
        "levenshtein": score("levenshtein", distance.Levenshtein.normalized_similarity),
        "jaro_winkler": score("jaro_winkler", distance.JaroWinkler.similarity),
        "token_set": score("token_set", fuzz.token_set_ratio),
        "soundex": Case(fs.phonetic("text", "soundex"), call(jellyfish.soundex)),
        "double_metaphone": Case(fs.phonetic("text"), call(lambda text: doublemetaphone(text)[0])),
        "normalize": Case(fs.normalize("text"), call(default_process)),
        "transliterate": Case(fs.normalize("text", fs.Normalizer(transliterate=True)), call(anyascii)),
        "person": clean(fs.person, "person_names"),
        "company": clean(fs.company, "org_names"),
        "address": clean(fs.address, "addresses"),
        "product": clean(fs.product, "paper_titles"),
    } | {
        name: Case(fs.normalize("text", on.normalize), call(read), name)
        for name, (on, _, read) in READERS.items()
    }


def read_texts(corpora: Path, source: str, rows: int) -> pd.Series:
    if source in READERS:
        return generate_contacts(corpus(corpora / "person_names.parquet").text.tolist(), min(rows, 200_000))[
            0
        ][source]
    return corpus(corpora / f"{source}.parquet").text.head(rows)


def main() -> None:
    args = parse_cases(__doc__, rows=1_000_000, repeats=3)
    show("Case", "Rows", "Ours, s", "A plain UDF, s", "Ratio")
    with bench() as session:
        fs.register(session.spark)
        cases = list_cases()
        for name in args.cases or cases:
            *columns, source = cases[name]
            texts = read_texts(args.data / "corpora", source, max(args.rows))
            for rows in args.rows:
                table = pd.DataFrame({"text": texts, "other": texts.shift(1, fill_value="a")}).head(rows)
                session.store(table, table[:1])
                ours, theirs = (
                    session.timed(lambda left, _, each=each: left.select(each.alias("x")), args.repeats)
                    for each in columns
                )
                show(name, f"{len(table):,}", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.2f}x")


if __name__ == "__main__":
    main()
