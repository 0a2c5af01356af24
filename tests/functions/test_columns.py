import pytest
from pyspark.errors import PythonException
from pyspark.sql import functions as F
from rapidfuzz import fuzz
from rapidfuzz.distance import JaroWinkler, Levenshtein

import fuzzyspark as fs
from fuzzyspark.metrics.registry import METRICS

PAIRS = [
    ("Simpsons, the", "The Simpsons"),
    ("Margaret", "Maggie"),
    ("Cancún", "CANCUN"),
    ("北方贸易", "北方😀"),
    ("a\0b", "a\0c"),
    (None, "x"),
    ("x", " "),
]


@pytest.fixture(scope="module")
def pairs(spark):
    return spark.createDataFrame(
        [(n, *pair) for n, pair in enumerate(PAIRS)], "n int, a string, b string"
    ).coalesce(1)


def columns_of(frame):
    return [list(column) for column in zip(*frame.collect(), strict=True)]


def test_similarity_equals_rapidfuzz_and_is_null_for_missing_values(pairs):
    scorers = {
        "levenshtein": Levenshtein.normalized_similarity,
        "jaro_winkler": JaroWinkler.similarity,
        "token_set": lambda a, b: fuzz.token_set_ratio(a, b) / 100,
    }
    found = columns_of(
        pairs.select(*(fs.similarity("a", F.col("b"), name, normalize=None) for name in scorers))
    )
    assert found == [
        [round(score(*pair), 12) for pair in PAIRS[:5]] + [None, None] for score in scorers.values()
    ]


def test_similarity_is_the_joins(pairs):
    joined = fs.fuzzy_join(pairs.select("a"), pairs.select("b"), fs.Text("a", "b"), threshold=0)
    by_join, by_column = columns_of(joined.select("similarity", fs.similarity("a", "b")))
    assert len(by_join) == 36
    assert by_join == by_column


def test_every_metric_without_rarity_works_on_equal_and_on_missing_values(pairs):
    names = [name for name, metric in METRICS.items() if not metric().weighed_terms]
    same = [fs.similarity("a", "a", name) for name in names]
    missing = [fs.similarity("a", F.lit(None), name) for name in names]
    # None of the values is an address or a phone number, and so those metrics give 0.
    scores = [float(name not in ("email", "phone", "url")) for name in names]
    expected = [[each] * 5 + [None, each] for each in scores] + [[None] * 7] * len(names)
    assert columns_of(pairs.select(*same, *missing)) == expected


def test_normalize_and_phonetic(spark):
    values = spark.sql(
        "SELECT * FROM VALUES ('Zoë Smith'), (NULL), (' '), ('北方'), (CAST(X'41FF' AS STRING)) AS t(v)"
    ).coalesce(1)
    found = values.select(
        fs.normalize("v"),
        fs.normalize("v", fs.Normalizer(case=False, sort_words=True)),
        fs.phonetic("v"),
        fs.phonetic("v", alternate=True),
        fs.phonetic("v", code="soundex", length=2),
        fs.normalize(F.lit(1.5)),
    )
    assert columns_of(found) == [
        ["zoe smith", None, "", "北方", "a\ufffd"],
        ["Smith Zoe", None, "", "北方", "A\ufffd"],
        ["S SM0", None, None, None, None],
        ["S XMT", None, None, None, None],
        ["Z0 S5", None, None, None, None],
        ["1.5"] * 5,
    ]


def test_sql(spark):
    assert fs.register(spark) == ["fuzzy_similarity", "fuzzy_normalize", "fuzzy_phonetic"]
    fs.register(spark, prefix="tight_", normalize=fs.Normalizer(remove_spaces=True))
    found = spark.sql("""
        SELECT fuzzy_similarity(a, b), fuzzy_similarity(a, b, metric), fuzzy_similarity(a, NULL),
               fuzzy_normalize(a), tight_normalize(a), fuzzy_phonetic(b), fuzzy_phonetic(b, 'soundex')
        FROM (SELECT /*+ COALESCE(1) */ * FROM VALUES
            ('Katz', 'Catz', 'indel'), ('B, A', 'a b', 'hamming'), ('x', 'x', NULL), (NULL, NULL, 'osa')
            AS t(a, b, metric))
    """)
    assert columns_of(found) == [
        [0.75, 1.0, 1.0, None],
        [0.75, 0.333333333333, None, None],
        [None] * 4,
        ["katz", "b a", "x", None],
        ["katz", "ba", "x", None],
        ["KTS", "A P", "S", None],
        ["C320", "A000 B000", "X000", None],
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("fuzzy_similarity('a')", "a, b"),
        ("fuzzy_normalize(1)", "CAST"),
        ("fuzzy_phonetic('a', 'x')", "soundex"),
    ],
)
def test_a_mistake_in_sql_names_its_fix(spark, call, message):
    fs.register(spark)
    with pytest.raises(PythonException, match=f"(Config|Data)Error: .*{message}"):
        spark.sql(f"SELECT {call}").collect()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fs.similarity("a", "b", metric="levenstein"), "'levenshtein'"),
        (lambda: fs.similarity("a", "b", metric="tfidf"), "reference table"),
        (lambda: fs.normalize("a", "lower"), "Normalizer"),
        (lambda: fs.phonetic("a", code="sondex"), "'soundex'"),
        (lambda: fs.phonetic("a", length=0), "length"),
        (lambda: fs.phonetic("a", code="soundex", alternate=True), "no alternate"),
    ],
)
def test_bad_parameters_are_errors_at_the_call(call, message):
    with pytest.raises(fs.FuzzySparkError, match=message):
        call()
