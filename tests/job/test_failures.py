"""What a failure prints, and the private members of Spark that the job leans on."""

from contextlib import closing

import pytest
from py4j.protocol import Py4JNetworkError
from pyspark.sql import functions as F

from fuzzyspark.errors import ConfigError, DataError
from fuzzyspark.job.cli import main
from fuzzyspark.job.failures import find_cause, format_crash
from fuzzyspark.spark import internals
from tests.job.test_outputs import DERBY

CELL = "Confidential (% <"


def fail(frame):
    with pytest.raises(Exception, match=r".") as caught:
        frame.collect()
    return caught.value


def in_a_task(spark):
    return spark.range(1, numPartitions=1).select(F.concat(F.lit(CELL), "id").alias("v"))


@pytest.fixture
def ansi(spark):
    before = spark.conf.get("spark.sql.ansi.enabled")
    spark.conf.set("spark.sql.ansi.enabled", "true")
    yield spark
    spark.conf.set("spark.sql.ansi.enabled", before)


@pytest.mark.parametrize(
    "expression",
    [
        "cast(v AS int)",
        "to_number(v, '99')",
        "parse_url(v, 'HOST')",
        "to_binary(v, 'hex')",
        "map(v, 1, v, 2)",
        "raise_error(v)",
        "'a' RLIKE v",
        "xpath_string(v, 'a')",
    ],
)
def test_any_expression_that_fails_on_a_value_is_bad_data(ansi, expression):
    on_the_driver = ansi.sql(f"SELECT * FROM VALUES ('{CELL}') AS t(v)")
    for frame in (in_a_task(ansi), on_the_driver):
        cause = find_cause(fail(frame.selectExpr(expression)))
        assert isinstance(cause, DataError)
        assert "Confidential" not in str(cause)


def test_a_crash_in_a_task_shows_where_but_not_the_value(spark):
    error = fail(in_a_task(spark).select(F.udf(lambda value: int(value))("v")))
    assert find_cause(error) is None
    wrapped = RuntimeError("the step failed")
    wrapped.__cause__ = error
    shown = format_crash(wrapped)
    assert "Confidential" in str(error)
    assert "Confidential" not in shown
    assert all(part in shown for part in ("in <lambda>", "ValueError", "the step failed", "--verbose"))


def test_a_crash_still_names_a_missing_package(spark):
    error = fail(in_a_task(spark).select(F.udf(lambda value: __import__("nonesuch"))("v")))
    assert "No module named 'nonesuch'" in format_crash(error)


def test_a_database_is_reached_as_spark_reaches_it_and_its_refusals_show_no_value(classic):
    jdbc = internals.Jdbc(classic, {"url": DERBY, "dbtable": "reached"})
    with closing(jdbc.connect()) as connection:
        assert not jdbc.finds_table(connection)
        statement = connection.createStatement()
        statement.executeUpdate(f"CREATE TABLE reached ({jdbc.quote('a b')} VARCHAR(2))")
        assert jdbc.finds_table(connection)
        with pytest.raises(Exception, match="Confidential") as caught:
            statement.executeUpdate(f"INSERT INTO reached VALUES ('{CELL}')")
    assert isinstance(cause := find_cause(caught.value), ConfigError)
    assert str(cause) == "the database refused a value (SQLSTATE 22001); its own log says which"


def test_the_jvm_and_the_sessions_hadoop_settings_are_reached(classic):
    classic.conf.set("fs.example.key", "set late")
    assert internals.read_hadoop_settings(classic).get("fs.example.key") == "set late"
    jvm = internals.get_jvm(classic)
    internals.attach_to_spark_submit()
    assert internals.get_jvm(classic) is jvm


def test_a_stop_is_not_hidden_by_the_error_that_it_causes(monkeypatch, capsys):
    def execute(_):
        try:
            raise KeyboardInterrupt
        finally:
            raise Py4JNetworkError("Answer from Java side is empty")

    monkeypatch.setattr("fuzzyspark.job.commands.run.execute", execute)
    assert main(["run", "job.toml"]) == 130
    assert capsys.readouterr().err == "fuzzyspark: stopped\n"
