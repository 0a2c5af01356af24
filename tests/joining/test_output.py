"""The result's columns, and the errors raised at the call."""

import pytest

import fuzzyspark as fs
from tests.spark.harness import frame, names

SIMPSONS = ("Simpsons, the", "The Simpsons", "Simpsons", "Sianame")


def test_bands_name_each_row(spark):
    bands = {"partial": 0.6, "matched": 0.9}
    result = fs.fuzzy_join(
        names(spark, *SIMPSONS), names(spark, "The Simpsons"), "name", "left", keep="best", bands=bands
    )
    assert result.columns == ["name", "name_right", "similarity", "rank", "confidence", "verdict"]
    assert {row.name: (row.similarity, row.verdict) for row in result.collect()} == {
        "Simpsons, the": (1.0, "matched"),
        "The Simpsons": (1.0, "matched"),
        "Simpsons": (0.8, "partial"),
        "Sianame": (None, "unmatched"),
    }


def test_identical_text_wins_and_equal_rivals_lower_confidence(spark):
    right = names(spark, "Cancún", "CANCUN", "Cancun", "Dona", "Dina", "Rotterdam")
    for partitions in (1, 3):
        result = fs.fuzzy_join(
            names(spark, "Cancun", "Dana", "Rottrdm"),
            right.repartition(partitions),
            "name",
            keep="best",
            threshold=0.7,
        )
        found = {row.name: (row.name_right, row.confidence) for row in result.collect()}
        assert found == {"Cancun": ("Cancun", 0.5), "Dana": ("Dina", 0.375), "Rottrdm": ("Rotterdam", 0.9375)}


def test_concat_joins_the_matches_best_first(spark):
    right = frame(spark, [("Atlantic", 1), ("Atlanta", None), ("Atlantas", 3)], "city string, code int")
    result = fs.fuzzy_join(
        names(spark, "Atlanta", "Oslo"), right, fs.Text("name", "city", max_distance=2), "left", concat="; "
    )
    assert sorted(result.collect()) == [
        ("Atlanta", "Atlanta; Atlantas; Atlantic", "; 3; 1", 1.0, 0),
        ("Oslo", None, None, None, None),
    ]


def test_several_conditions_have_a_column_each_and_details(spark):
    schema = "name string, town string, zip string"
    left, right = (
        frame(spark, [("Élm School", None, "01427")], schema),
        frame(spark, [("Elm Schol", "Ely", "01427")], schema),
    )
    on = [
        fs.Text("name", max_distance=1, weight=3),
        fs.Text("town", missing=0.5, name="place"),
        fs.Exact("zip"),
    ]
    (row,) = fs.fuzzy_join(left, right, on, details=True, similarity_col="score").collect()
    assert row.__fields__[6:] == [
        "score",
        "distance",
        "similarity_name",
        "distance_name",
        "similarity_place",
        "details",
    ]
    assert row[6:11] == (0.8, 1, 0.9, 1, 0.5)
    assert row.details == [
        ("name", "levenshtein", "max_distance=1", "elm school", "elm schol", 0.9, 1, "held"),
        ("place", "any_order", None, "", "ely", 0.5, None, "assumed"),
        ("zip", "exact", None, "01427", "01427", 1.0, None, "held"),
    ]


def test_missing_values_match_nothing_and_survive_outer_joins(spark):
    table = names(spark, None, "", " ")
    result = fs.fuzzy_join(table, table, "name", "full", threshold=0).collect()
    assert [row.similarity for row in result] == [None] * 6


def test_an_empty_table_gives_the_usual_schema(spark):
    table = names(spark, "anna")
    result = fs.fuzzy_join(table.where("false"), table, fs.Text("name", metric="tfidf"), keep="best")
    assert result.collect() == []
    wanted = "struct<name:string,name_right:string,similarity:double,rank:int,confidence:double>"
    assert result.schema.simpleString() == wanted


def test_column_names_are_literal(spark):
    table = spark.createDataFrame([("anna", "x", 1, 2)], ["first name", "a.b", "similarity", "l`0"])
    with pytest.raises(fs.FuzzySparkError, match=r"'similarity'.*similarity_col="):
        fs.fuzzy_join(table, table, "first name")
    result = fs.fuzzy_join(table, table, ["First Name", fs.Exact("a.b")], similarity_col="s.1", suffix=".r")
    assert result.columns[4:9] == ["first name.r", "a.b.r", "similarity.r", "l`0.r", "s.1"]
    assert result.collect() == [("anna", "x", 1, 2) * 2 + (1.0, 1.0)]


def test_all_column_mistakes_are_reported_together(spark):
    left, right = frame(spark, [], "name string, zip int"), frame(spark, [], "name string, zip string")
    with pytest.raises(fs.ConfigError) as caught:
        fs.fuzzy_join(
            left, right, [fs.Text("nmae", "name"), fs.Text("zip"), fs.Exact("zip")], keep=1, prefer="size"
        )
    assert caught.value.problems == (
        "unknown left column 'nmae'. Did you mean 'name'? Valid: name, zip",
        "left column 'zip' is int, but must be text: cast it with .cast(\"string\"), "
        "or compare it with Exact, Number or Date",
        "left column 'zip' is int and right column 'zip' is string: cast one of them, "
        "so that their values can be equal",
        "unknown right column 'size'. Valid: name, zip",
    )


def test_prefer_needs_a_column_with_an_order(spark):
    table = spark.sql("SELECT 'a' AS name, map(1, 2) AS tags")
    with pytest.raises(fs.ConfigError, match="'tags' is map<int,int>, which has no order"):
        fs.fuzzy_join(table, table, "name", keep=1, prefer="tags")
    with pytest.raises(fs.ConfigError, match="which has no order"):
        fs.fuzzy_group(table, "name", prefer="tags")


def test_values_past_a_limit_are_refused_at_the_call(spark):
    table = spark.sql(
        "SELECT repeat('é', 50000) AS fits, repeat('a', 50001) AS essay, 120.0 AS lat, 5.0 AS lon"
    )
    with pytest.raises(fs.DataError, match="right column 'essay' has a value of more than 50,000 characters"):
        fs.fuzzy_join(table, table, fs.Text("fits", "essay"))
    with pytest.raises(fs.DataError, match="'lat' has a latitude beyond 90"):
        fs.fuzzy_join(table, table, fs.Geo(("lat", "lon"), within_km=1))
    assert fs.fuzzy_join(table, table, "fits").count() == 1
