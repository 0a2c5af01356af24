"""Starts Spark: as spark-submit set it up, or else on this machine with settings that suit it."""

import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext

from pyspark import SparkConf
from pyspark.sql import SparkSession

from fuzzyspark.errors import ConfigError
from fuzzyspark.job import daemon
from fuzzyspark.job.settings import (
    JARS,
    Say,
    add_jars,
    apply_to_session,
    apply_to_submitted_jvm,
    name_missing_jars,
)
from fuzzyspark.spark.internals import attach_to_spark_submit, is_local_master

# Below this size of input, a run ends before the JVM's optimising compiler has paid for itself.
SMALL_INPUT_BYTES = 16 << 20


@contextmanager
def open_session(
    settings: Mapping[str, str], *, small: bool, verbose: bool, say: Say = print
) -> Iterator[SparkSession]:
    """A session for one run. One that is open already, as in a notebook, is used and left open.

    `say` is told of each setting that cannot be applied.
    """
    if spark := SparkSession.getActiveSession():
        apply_to_session(spark, settings, say)
        yield spark
        return
    if remote := settings.get("spark.remote", os.environ.get("SPARK_REMOTE")):
        others = {key: value for key, value in settings.items() if key != "spark.remote"}
        at_start = others if is_local_master(remote) else {}  # any other server runs already
        spark = SparkSession.builder.remote(remote).config(map=dict(at_start)).getOrCreate()
    else:
        spark = _start(settings, small, verbose, say)
    try:
        if remote:
            apply_to_session(spark, others, say)
        elif _is_submitted():
            add_jars(spark, settings.get(JARS, ""), say)
        yield spark
    finally:
        spark.stop()


def _is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _start(settings: Mapping[str, str], small: bool, verbose: bool, say: Say) -> SparkSession:
    if submitted := _is_submitted():
        attach_to_spark_submit()
        settings = apply_to_submitted_jvm(settings, say)
    elif not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise ConfigError(
            "Spark needs Java 17 or newer; on Debian: sudo apt-get install default-jre-headless"
        )
    conf = SparkConf().setAll(list(settings.items()))
    local = is_local_master(conf.get("spark.master", "local"))
    defaults = {"spark.app.name": "fuzzyspark", "spark.ui.showConsoleProgress": "false"}
    # The driver and the executors log a failed task's message, which may quote a row, as an error.
    level = conf.get("spark.log.level") or ("INFO" if verbose else "OFF")
    defaults |= {"spark.log.level": level, "spark.executor.syncLogLevel.enabled": "true"}
    if level.upper() == "OFF":  # holds from an executor's start, unless the cluster has a log4j2 file
        defaults["spark.executor.defaultJavaOptions"] = "-Dlog4j2.level=OFF"
    if local:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        defaults["spark.sql.shuffle.partitions"] = str((os.cpu_count() or 1) * (1 if small else 8))
    if local and not submitted:
        defaults |= _choose_jvm_settings(small)
    if preloads := local and not submitted and daemon.can_preload(conf):
        defaults[daemon.SETTING] = daemon.MODULE
    for key, value in defaults.items():
        conf.setIfMissing(key, value)
    if not submitted:
        name_missing_jars(settings.get(JARS, ""), say)
    with _defer_stop(), nullcontext() if verbose or submitted or not local else _silence_jvm():
        spark = SparkSession.builder.config(conf=conf).getOrCreate()
    spark.sparkContext.setLogLevel(level)  # from Spark 4 on, this call reaches the executors
    if preloads:
        daemon.start_early(spark)
    return spark


def _choose_jvm_settings(small: bool) -> dict[str, str]:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    compiler = " -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m" if small else ""
    return {
        "spark.master": "local[*]",
        "spark.driver.memory": f"{max(1024, memory // 3 >> 20)}m",
        "spark.driver.defaultJavaOptions": f"-XX:+UseParallelGC{compiler}",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
    }


@contextmanager
def _defer_stop() -> Iterator[None]:
    """A first Ctrl-C or SIGTERM waits until the block ends, as a JVM whose start is cut short never exits.

    It also removes the handler that PySpark sets, which calls the JVM in the middle of another call and so
    turns Ctrl-C into a crash.
    """
    stops: list[int] = []

    def note(number: int, _: object) -> None:
        if stops:
            raise KeyboardInterrupt
        stops.append(number)

    signal.signal(signal.SIGINT, note)
    previous = signal.signal(signal.SIGTERM, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, previous)
        if stops:
            raise KeyboardInterrupt


@contextmanager
def _silence_jvm() -> Iterator[None]:
    """A JVM started inside gets a nameless file as its standard error, shown only if it fails to start."""
    with tempfile.TemporaryFile() as noise:
        terminal = os.dup(2)
        os.dup2(noise.fileno(), 2)
        try:
            yield
        except Exception as error:
            noise.seek(0)
            said = noise.read().decode(errors="replace").splitlines() + str(error).splitlines()[:2]
            lines = [line for line in said if line.strip() and not line.startswith(("\t", "WARNING"))]
            raise ConfigError(
                "\n".join(["Spark did not start; check Java (17+) and [spark]:", *lines])
            ) from None
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
