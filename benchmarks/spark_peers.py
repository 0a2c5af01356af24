"""The usual ways to do a fuzzy join in Spark, beside ours, with the share of the true pairs that each finds.

    python benchmarks/spark_peers.py [--corpus FILE] [--rows N]

Levenshtein similarity 0.8, on text normalised beforehand. Slow peers get a sample of the left rows, and the
time that they take beyond a run on a few rows is scaled up.
"""

from pathlib import Path

from common import bench, corpus, halves, make_parser, show
from pyspark.ml.feature import HashingTF, MinHashLSH
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

import fuzzyspark as fs

_LONGER = "greatest(length(a.text), length(b.text))"
_CLOSE = (
    f"5 * abs(length(a.text) - length(b.text)) <= {_LONGER} AND 5 * levenshtein(a.text, b.text) <= {_LONGER}"
)


def _close(pairs: DataFrame) -> DataFrame:
    return pairs.where(_CLOSE).selectExpr("a.id", "b.id AS id_right")


def cross_join(left: DataFrame, right: DataFrame) -> DataFrame:
    return _close(right.alias("b").crossJoin(F.broadcast(left).alias("a")))


def soundex(left: DataFrame, right: DataFrame) -> DataFrame:
    return _close(left.alias("a").join(right.alias("b"), F.soundex("a.text") == F.soundex("b.text")))


def minhash(left: DataFrame, right: DataFrame) -> DataFrame:
    grams = F.expr("transform(sequence(1, length(text)), n -> substring(concat(' ', text, ' '), n, 3))")
    hashing = HashingTF(inputCol="grams", outputCol="features", binary=True)
    left, right = (hashing.transform(side.withColumn("grams", grams)).drop("grams") for side in (left, right))
    model = MinHashLSH(inputCol="features", outputCol="hashes", numHashTables=5, seed=0).fit(right)
    return _close(model.approxSimilarityJoin(left, right, 0.7).selectExpr("datasetA AS a", "datasetB AS b"))


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--rows", type=int, default=300_000)
    args = parser.parse_args()
    left, right = halves(corpus(args.corpus), args.rows, args.rows)
    show("Method", "Seconds", "Pairs found")
    with bench() as session:
        session.store(left, right)
        show("fuzzyspark", session.join(5, on=fs.Text("text", metric="levenshtein")), "100%")
        true = session.result()
        left, right = (side.assign(text=fs.Normalizer().apply(side.text.tolist())) for side in (left, right))
        for peer, sample in ((soundex, args.rows), (minhash, 3000), (cross_join, 400)):
            session.store(left[:4], right)
            fixed = session.timed(peer, 2)
            session.store(left[:sample], right)
            took = fixed + (session.timed(peer, 2 if peer is soundex else 1) - fixed) * max(
                1, args.rows / sample
            )
            share = len(session.result().merge(true)) / (true.id < sample).sum()
            show(peer.__name__, f"{'~' * (sample < args.rows)}{took:,.0f}", f"{share:.0%}")


if __name__ == "__main__":
    main()
