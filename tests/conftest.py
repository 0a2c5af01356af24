"""One Spark session for the whole suite.

FUZZYSPARK_TEST_CONNECT=1 runs it through Spark Connect; FUZZYSPARK_TEST_ANSI=true or false sets ANSI mode.
"""

import os
import sys

import pytest
from hypothesis import HealthCheck, settings
from pyspark.sql import SparkSession

os.environ["PYSPARK_PYTHON"] = sys.executable
os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
CONNECT = os.environ.get("FUZZYSPARK_TEST_CONNECT") == "1"
if CONNECT:  # makes PySpark start its server on a free port, where it would dial whatever has 15002
    os.environ["SPARK_TESTING"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("FUZZYSPARK_TEST_EXAMPLES", "40")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    builder = SparkSession.builder.remote("local[2]") if CONNECT else SparkSession.builder.master("local[2]")
    builder = (
        builder.config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.connect.grpc.binding.address", "127.0.0.1")
        .config("spark.sql.shuffle.partitions", "3")
        .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
        # Tiny queries finish before the optimising compiler would pay for itself.
        .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m")
    )
    if ansi := os.environ.get("FUZZYSPARK_TEST_ANSI"):
        builder = builder.config("spark.sql.ansi.enabled", ansi)
    session = builder.getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def classic(spark):
    """The session, for tests that look inside the JVM."""
    if CONNECT:
        pytest.skip("needs a classic session")
    return spark


@pytest.fixture
def table(spark):
    return lambda values, name="name": spark.createDataFrame([(each,) for each in values], f"{name} string")
