"""Text columns as numbers and dates, and times in any session's zone."""

import datetime
from contextlib import contextmanager

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyspark.sql import functions as F

import fuzzyspark as fs
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.spark.parsing import find_reading, parse_column, parse_order
from tests.oracle.pairs import matching_pairs
from tests.spark.harness import names


@contextmanager
def setting(spark, key, value):
    spark.conf.set(key, value)
    try:
        yield
    finally:
        spark.conf.unset(key)


def parse(spark, encoding, values):
    frame, column = names(spark, *values).coalesce(1), F.col("name")
    reading = find_reading(frame, column, "x", encoding, None)
    return [row[0] for row in frame.select(parse_column(column, reading, "x")).collect()]


def test_one_value_settles_the_spelling_of_its_column(spark):
    assert parse(spark, "number", ["1.234", "2,5", " ", None]) == ["1234", "2.5", None, None]
    assert parse(spark, "time", ["01/02/1970", "01/13/1970"]) == ["86400000000", "1036800000000"]
    assert parse(spark, "degrees", ["48.856"]) == ["48.856"]


@pytest.mark.parametrize(
    ("encoding", "values", "message"),
    [
        ("number", ["1.234", "5"], r"ambiguous, with numbers like '9\.999'; set decimal"),
        ("number", ["1.5", "2,5"], "mixes numbers"),
        ("number", ["1.5", "12 kg"], "not numbers, shaped like '99 xx'"),
        ("time", ["01/02/2024"], "ambiguous.*set date_format"),
    ],
)
def test_a_doubtful_column_is_refused(spark, encoding, values, message):
    with pytest.raises(fs.DataError, match=message):
        parse(spark, encoding, values)


def test_conditions_take_text_columns_in_each_side_s_spelling(spark):
    left = spark.sql("SELECT '1.234' AS n, '01/02/24' AS d")
    right = spark.sql("SELECT * FROM VALUES (1234, '2024-02-01'), (1.234, '2024-02-01') AS t(n, d)")
    on = [fs.Number("n", within=0, decimal=","), fs.Date("d", within_days=0, date_format=("%d/%m/%y", None))]
    assert fs.fuzzy_join(left, right, on).select("n", "d", "n_right").collect() == [
        ("1.234", "01/02/24", 1234)
    ]


def test_a_decided_pair_may_be_written_as_its_columns_are_or_plainly(spark):
    table = spark.sql(
        "VALUES ('a', '1.234', '13/02/2024'), ('a', '1,234', '13/02/2024'), ('a', '7,5', NULL)"
    ).toDF(*"tnd")
    on = [fs.Text("t"), fs.Number("n", within=0), fs.Date("d", within_days=0, missing="skip")]
    written, on_the_sheet = ("a", "1.234", "13/02/2024"), ("a", "1.2340", "2024-02-13")
    rejected = [(each, each, False) for each in (written, on_the_sheet)]
    assert fs.fuzzy_join(table, table, on, overrides=rejected).select("n").collect() == [("7,5",)]
    with pytest.raises(fs.ConfigError, match="a decided pair's left 'd' must be a date"):
        fs.explain_pair(on_the_sheet, on_the_sheet, on, overrides=[(("a", "1", "soon"), on_the_sheet, False)])


def order(spark, values, date_format=None):
    frame = names(spark, *values[::-1])
    key = parse_order(frame, F.col("name"), "x", None, date_format, "clean it")
    return [
        row.name for row in frame.withColumn("key", key).coalesce(1).sortWithinPartitions("key").collect()
    ]


def test_prefer_orders_numbers_and_dates_as_such_and_other_text_as_text(spark):
    for values in (
        ["N/A", "-5", "9.5", "10", "9007199254740992", "9007199254740993"],
        ["A10", "A9", "Acme"],
        ["2023-12", "2024-01"],
    ):
        assert order(spark, values) == values
    assert order(spark, ["31/12/19", "01/02/24"], "%d/%m/%y") == ["31/12/19", "01/02/24"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["9000", "2100000", *["unknown"] * 50], "beside other text"),
        (["31/12/19", "01/02/24"], "like '99/99/99', in a spelling that cannot be read"),
        (["$10.00", "$9.00"], r"like '\$9.99'"),
        (["May 24", "Apr 25"], "like 'MMM 99'"),
    ],
)
def test_prefer_refuses_numbers_and_dates_that_it_would_misorder(spark, values, message):
    with pytest.raises(fs.DataError, match=message):
        order(spark, values)


def test_a_date_format_that_does_not_fit_is_named(spark):
    groups = names(spark, "23/08/2021", "01/02/2024").withColumn("group_id", F.lit(1))
    with pytest.raises(fs.DataError, match=r'correct date_format = "dd/MM/yyyy", .*strptime.* column first$'):
        fs.golden_records(groups, {"name": {"latest": "name", "date_format": "dd/MM/yyyy"}})
    with pytest.raises(fs.DataError, match='or correct date_format = "%m/%d/%Y"'):
        fs.fuzzy_join(groups, groups, fs.Date("name", within_days=0, date_format="%m/%d/%Y"))


# Clocks went forward at the start of 26 April in Cairo, and at 02:00 on 10 March in New York.
TIMES = ["2024-04-25 00:00", "2024-04-26 00:00", "2024-04-26 01:00", "2024-03-10 02:30", "2024-03-10 03:30"]
TIMES = [*map(datetime.datetime.fromisoformat, TIMES), datetime.datetime(1500, 3, 1, 23, 59, 59, 999_999)]
FORMS = {
    "date": datetime.datetime.date,
    "timestamp_ntz": lambda time: time,
    "timestamp": lambda time: time.replace(tzinfo=datetime.timezone(datetime.timedelta(hours=1))),
    "string": lambda time: time if time.hour else time.date(),
}


@settings(max_examples=settings().max_examples // 8)
@given(
    st.sampled_from(["Africa/Cairo", "America/New_York", "Pacific/Apia"]),
    st.tuples(*[st.sampled_from(list(FORMS))] * 2),
    st.sampled_from([0, 1]),
)
@example("Africa/Cairo", ("date", "date"), 1)
@example("America/New_York", ("timestamp_ntz", "timestamp_ntz"), None)
@example("Africa/Cairo", ("string", "timestamp"), 1)
@pytest.mark.long
def test_no_result_depends_on_the_session_s_zone(spark, zone, types, days):
    on = fs.Exact("t") if days is None else fs.Date("t", within_days=days)
    sides = [[{"t": FORMS[kind](time)} for time in TIMES] for kind in types]
    with setting(spark, "spark.sql.session.timeZone", zone):
        left, right = (
            spark.sql(
                "VALUES " + ", ".join(f"({n}, CAST('{row['t']}' AS {kind}))" for n, row in enumerate(rows))
            )
            for kind, rows in zip(types, sides, strict=True)
        )
        found = fs.fuzzy_join(left.toDF("i", "t"), right.toDF("j", "t"), on).select("i", "j").collect()
    assert sorted(found) == [(pair.i, pair.j) for pair in matching_pairs(*sides, JoinOptions(on=on))]
