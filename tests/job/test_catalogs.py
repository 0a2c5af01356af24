"""Catalog tables, in each of the ways that a catalog can replace one.

FUZZYSPARK_TEST_ICEBERG names the iceberg-spark-runtime jar for the installed Spark, which pip cannot fetch.
"""

import os
from contextlib import ExitStack, suppress
from dataclasses import replace

import pytest
from pyspark.errors import UnsupportedOperationException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from fuzzyspark.errors import ConfigError, DataError
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.sources import read_source
from fuzzyspark.job.settings import add_jars
from fuzzyspark.job.write.catalog_name import CatalogName
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.job.write.outputs import Outputs
from tests.job.test_outputs import DERBY, content, numbers, publish

JDBC_CATALOG = "org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog"


@pytest.fixture
def own(run):
    """A run whose settings and catalogs no other test sees."""
    return replace(run, spark=run.spark.newSession())


@pytest.fixture
def namespace(own, request, monkeypatch, tmp_path):
    if request.param == "iceberg":
        if not (jar := os.environ.get("FUZZYSPARK_TEST_ICEBERG")):
            pytest.skip("FUZZYSPARK_TEST_ICEBERG is not set")
        add_jars(own.spark, jar, pytest.fail)
        own.spark.conf.set("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
        own.spark.conf.set("spark.sql.catalog.lake.type", "hadoop")  # which cannot rename
        own.spark.conf.set("spark.sql.catalog.lake.warehouse", str(tmp_path / "lake"))
    if request.param == "no renames":

        def refuse_as_glue_does(*_):
            raise UnsupportedOperationException("Table rename is not supported")

        monkeypatch.setattr(CatalogName, "rename", refuse_as_glue_does)
    name = "lake.db" if request.param == "iceberg" else "spark_catalog.db"
    own.spark.sql(f"CREATE NAMESPACE {name}")
    yield name
    if request.param != "iceberg":
        own.spark.sql(f"DROP NAMESPACE {name} CASCADE")


def list_tables(run, namespace):
    return [row.tableName for row in run.spark.sql(f"SHOW TABLES IN {namespace}").collect()]


def test_a_table_of_a_jdbc_catalog_is_replaced_in_a_transaction(own):
    own.spark.conf.set("spark.sql.catalog.crm", JDBC_CATALOG)
    own.spark.conf.set("spark.sql.catalog.crm.url", DERBY)
    own.spark.conf.set("spark.sql.catalog.crm.password", "correct-horse")
    publish(own, numbers(own, 2), table="crm.sales.m")
    assert own.secrets.hide("correct-horse") == "***"
    with pytest.raises(ConfigError, match="exists already"):
        publish(own, numbers(own, 3), table="crm.sales.m")
    inputs = [read_source(own, "left", Source(table="crm.sales.m"))]
    with pytest.raises(ConfigError, match="input"):
        publish(own, numbers(own, 3), inputs, table="crm.sales.m", mode="overwrite")
    own.spark.catalog.clearCache()
    with pytest.raises(ConfigError, match="other"):
        publish(own, numbers(own, 3).toDF("other"), table="crm.sales.m", mode="overwrite")
    assert content(own, table="crm.sales.m") == [0, 1]
    own.spark.sql("USE crm.sales")
    publish(own, numbers(own, 3), table="m", mode="overwrite")
    assert content(own, table="crm.sales.m") == [0, 1, 2]
    assert list_tables(own, "crm.sales") == ["m"]


def test_a_table_has_the_platforms_default_format(own):
    publish(own, numbers(own, 1), table="by_default")
    assert CatalogName(own.spark, "by_default").read_format() == "parquet"
    own.spark.conf.set("spark.sql.sources.default", "orc")
    publish(own, numbers(own, 2), table="by_default", mode="overwrite")
    assert CatalogName(own.spark, "by_default").read_format() == "orc"


@pytest.mark.parametrize(
    "namespace", ["renames", "no renames", pytest.param("iceberg", marks=pytest.mark.slow)], indirect=True
)
def test_a_table_is_replaced_by_one_with_other_columns_and_partitions(own, namespace, tmp_path):
    table = f"{namespace}.m"
    publish(own, numbers(own, 2), table=table)
    frame = numbers(own, 3).withColumn("day", F.col("id") % 2)
    publish(own, frame, table=table, mode="overwrite", partition_by=["day"])
    assert content(own, table=table) == [0, 1, 2]
    assert [each.name for each in own.spark.catalog.listColumns(table) if each.isPartition] == ["day"]
    assert list_tables(own, namespace) == ["m"]
    if namespace == "lake.db":
        assert own.spark.table(f"{table}.snapshots").count() == 2  # it is still the same table
        assert not list(tmp_path.glob("lake/db/*fuzzyspark*/**/*.parquet"))


@pytest.mark.slow
@pytest.mark.parametrize("namespace", ["renames", "no renames", "iceberg"], indirect=True)
def test_a_table_after_a_kill_at_any_step(own, namespace):
    table, outcomes = f"{namespace}.m", []
    outputs = {"output": Output(table=table, mode="overwrite")}
    sql = SparkSession.sql
    publish(own, numbers(own, 1), table=table)
    while len(set(outcomes)) < 2:
        killed, changes = Outputs(replace(own, cleanup=ExitStack()), outputs), []
        killed.stage({"output": numbers(own, 2)})

        def run_or_die(spark, statement, changes=changes):
            if not statement.startswith(("SHOW", "DESCRIBE")):
                changes.append(statement)
            if len(changes) > len(outcomes):
                raise SystemExit
            return sql(spark, statement)

        with pytest.MonkeyPatch.context() as patch, suppress(SystemExit):
            patch.setattr(SparkSession, "sql", run_or_die)
            killed.publish(b"{}")
        assert namespace != "lake.db" or own.spark.catalog.tableExists(table)
        Outputs(own, outputs)
        outcomes.append(len(content(own, table=table)))
        killed.targets[0].discard()
    assert outcomes == [1] * (len(outcomes) - 1) + [2]
    assert len(outcomes) > 3
    publish(own, numbers(own, 3), table=table, mode="overwrite")
    assert list_tables(own, namespace) == ["m"]


@pytest.mark.slow
@pytest.mark.parametrize("namespace", ["renames", "no renames", "iceberg"], indirect=True)
def test_a_table_is_put_back_when_a_later_output_fails(own, namespace):
    table = f"{namespace}.m"
    publish(own, numbers(own, 2).withColumn("day", F.lit(1)), table=table, partition_by=["day"])
    places = {"output": {"table": table}, "split.a": {"format": "noop"}}
    outputs = Outputs(own, {key: Output(mode="overwrite", **keys) for key, keys in places.items()})
    outputs.check([])
    failing = numbers(own, 1).select(F.raise_error("too late").cast("string"))
    outputs.stage({"output": numbers(own, 3), "split.a": failing})
    with pytest.raises(DataError, match=r"split\.a"):
        outputs.publish(b"{}")
    assert content(own, table=table) == [0, 1]
    assert [each.name for each in own.spark.catalog.listColumns(table) if each.isPartition] == ["day"]
    assert list_tables(own, namespace) == ["m"]


def test_a_table_that_would_end_with_the_run_is_refused(own):
    with pytest.raises(ConfigError, match=r'forgotten.*catalogImplementation = "hive"'):
        publish(replace(own, owns_spark=True), numbers(own, 1), table="fleeting")
    assert not own.owns_spark
    assert not own.spark.catalog.tableExists("fleeting")


def test_an_unknown_catalog_and_an_unknown_class_are_named_as_such(own):
    with pytest.raises(ConfigError, match="no catalog 'nowhere'"):
        publish(own, numbers(own, 1), table="nowhere.db.t")
    with pytest.raises(ConfigError, match=r"cannot find a class \(org.example.Driver\).*spark.jars"):
        publish(own, numbers(own, 1), table="t", url=DERBY, options={"driver": "org.example.Driver"})
