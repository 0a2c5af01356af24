"""An input that differs on each read loses no match, also where Spark shares no shuffle."""

import uuid
from contextlib import nullcontext

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyspark.sql import functions as F

import fuzzyspark as fs
from fuzzyspark.spark.internals import reuses_shuffle
from tests.spark.harness import join_each_way, names
from tests.spark.test_parsing import setting

ANY_PAIR = fs.Text("name", max_distance=40)


@pytest.fixture(scope="module")
def live(spark):
    """By the kind of source, twenty names that are new on each read."""
    fresh = F.udf(lambda: uuid.uuid4().hex).asNondeterministic()
    tables = {"no reuse": spark.range(20).select(fresh().alias("name"))}

    url, catalog = "jdbc:derby:memory:live;create=true", "spark.sql.catalog.live"
    spark.range(20).write.jdbc(url, "numbers")
    spark.conf.set(catalog, "org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog")
    spark.conf.set(f"{catalog}.url", url)
    tables["catalog"] = spark.table("live.APP.NUMBERS").select(fresh().alias("name"))
    if spark.version < "4":
        return tables
    from pyspark.sql.datasource import DataSource, DataSourceReader

    class Reader(DataSourceReader):
        def read(self, partition):
            return ((uuid.uuid4().hex,) for _ in range(20))

    class Live(DataSource):
        def reader(self, schema):
            return Reader()

    spark.dataSource.register(Live)
    return tables | {"python": spark.read.format("Live").schema("name string").load()}


@settings(max_examples=settings().max_examples // 12)
@given(
    st.sampled_from(["no reuse", "catalog", "python"]),
    st.sampled_from(["inner", "full", "semi"]),
    st.sampled_from(["all", 20]),
    st.booleans(),
)
@example("python", "inner", "all", False)
@example("catalog", "inner", 20, True)
@example("no reuse", "full", "all", True)
@pytest.mark.long
def test_every_row_of_a_live_table_is_matched(spark, live, kind, how, keep, swapped):
    sides = [live.get(kind, live["catalog"]), names(spark, "abc")][:: -1 if swapped else 1]
    with setting(spark, "spark.sql.exchange.reuse", "false") if kind == "no reuse" else nullcontext():
        results = [each.collect() for each in join_each_way(*sides, on=ANY_PAIR, how=how, keep=keep)]
    for rows in results:
        assert len(rows) == (1 if swapped and how == "semi" else 20)
        assert not any(None in row for row in rows)


def test_files_are_not_copied(spark, tmp_path):
    names(spark, "abc").write.parquet(str(tmp_path / "names"))
    assert reuses_shuffle(spark.read.parquet(str(tmp_path / "names")).repartition(2))
