"""Every use of Spark's private members. A new Spark version can break these, so each has a test."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark import SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

_SHARED_SCANS = (
    r"FileScan|PhotonScan|LocalTableScan|InMemoryTableScan|Scan (ExistingRDD|OneRow|JDBCRelation|hive)"
)


def get_jvm(spark: SparkSession) -> Any:
    """The session's JVM, or None under Spark Connect."""
    return None if "connect" in type(spark).__module__ else spark._jvm


def read_setting(spark: SparkSession, key: str) -> str | None:
    """None if it is not set, or if a service hides it."""
    with suppress(PySparkException):
        return spark.conf.get(key, None)
    return None


def is_local(spark: SparkSession) -> bool:
    """Whether tasks run on the driver's machine, and so see its temporary files."""
    return get_jvm(spark) is not None and is_local_master(str(spark.sparkContext.master))


def is_local_master(master: str) -> bool:
    return master.partition("[")[0] == "local"


def has_checkpoint_folder(spark: SparkSession) -> bool:
    """A Connect client cannot ask."""
    return get_jvm(spark) is not None and spark.sparkContext.getCheckpointDir() is not None


def unset_checkpoint_folder(spark: SparkSession) -> None:
    spark.sparkContext._jsc.sc().setCheckpointDir(None)


def attach_to_spark_submit() -> None:
    """Connect to the JVM that spark-submit started, so that SparkConf sees its arguments."""
    SparkContext._ensure_initialized()


def extend_class_path(jars: list[str]) -> None:
    """Add local jars to the driver's class loader, as spark-submit does with --jars.

    It is the outermost one that takes jars: in local mode, tasks and the driver must get the same classes.
    """
    jvm: Any = SparkContext._jvm
    loader, outermost = jvm.Thread.currentThread().getContextClassLoader(), None
    while jars and loader is not None:
        outermost = loader if "addURL" in dir(loader) else outermost
        loader = loader.getParent()
    if outermost is not None:
        for jar in jars:
            outermost.addURL(jvm.java.io.File(jar).toURI().toURL())


def add_session_jar(spark: SparkSession, jar: str) -> None:
    """SQL's `ADD JAR`, for the driver and the executors, with no quoting to get wrong."""
    spark._jsparkSession.sessionState().resourceLoader().addJar(jar)


def has_working_arrow(spark: SparkSession) -> bool:
    """Whether the JVM's Arrow finds the constructor that Java 21 has changed. A Connect client cannot ask."""
    if (jvm := get_jvm(spark)) is not None:
        try:
            jvm.org.apache.arrow.memory.util.MemoryUtil.directBuffer(0, 0)
        except (Py4JError, PySparkException) as error:
            return "DirectByteBuffer" not in str(error)
    return True


def read_hadoop_settings(spark: SparkSession) -> Any:
    """Hadoop's `Configuration`, with what the session has set since it started."""
    return spark._jsparkSession.sessionState().newHadoopConf()


def read_session_settings(spark: SparkSession, prefix: str) -> dict[str, str]:
    """The settings under a prefix, without it. Needs a classic session: SQL's `SET` masks passwords."""
    settings = get_jvm(spark).scala.collection.JavaConverters.mapAsJavaMap(
        spark._jsparkSession.conf().getAll()
    )
    return {key.removeprefix(prefix): settings[key] for key in settings if key.startswith(prefix)}


def load_data_source(spark: SparkSession, name: str) -> None:
    """Raise Spark's error if it has no format of this name. A Connect client cannot ask."""
    if (jvm := get_jvm(spark)) is not None:
        sources = jvm.org.apache.spark.sql.execution.datasources.DataSource
        sources.lookupDataSource(name, spark._jsparkSession.sessionState().conf())


def delete_children(spark: SparkSession, path: str, kept: Callable[[str], bool]) -> None:
    """Delete what a folder holds, but for the names that are to be kept. Needs a classic session."""
    folder = get_jvm(spark).org.apache.hadoop.fs.Path(path)
    system = folder.getFileSystem(read_hadoop_settings(spark))
    for child in system.listStatus(folder) if system.exists(folder) else ():
        if not kept(child.getPath().getName()):
            system.delete(child.getPath(), True)


class Jdbc:
    """Reaches a database table with the driver, dialect and credentials that Spark's own writer uses."""

    def __init__(self, spark: SparkSession, options: dict[str, str]) -> None:
        jvm = get_jvm(spark)
        self._package = jvm.org.apache.spark.sql.execution.datasources.jdbc
        self._dialect = jvm.org.apache.spark.sql.jdbc.JdbcDialects.get(options["url"])
        self._options = self._package.JdbcOptionsInWrite(jvm.PythonUtils.toScalaMap(options))

    def connect(self) -> Any:
        """A new `java.sql.Connection`."""
        return self._dialect.createConnectionFactory(self._options).apply(-1)

    def finds_table(self, connection: Any) -> bool:
        return self._package.JdbcUtils.tableExists(connection, self._options)

    def quote(self, name: str) -> str:
        return self._dialect.quoteIdentifier(name)


class Thrown(NamedTuple):
    """One exception in a chain of causes. Only `text` can hold a row's values."""

    kind: str
    text: str
    state: str  # the SQLSTATE, if any
    stack: list[str]  # the JVM's frames, innermost first; a Connect server may withhold them


def list_causes(error: BaseException) -> list[Thrown]:
    """An error of Spark's and its causes, outermost first. Any other error has none."""
    if not isinstance(error, PySparkException | Py4JJavaError):
        return []
    causes = []
    java = getattr(error, "java_exception", None) or getattr(error, "_origin", None)
    jvm: Any = SparkContext._jvm
    try:
        while java is not None:
            getters = [name for name in ("getSqlState", "getSQLState") if name in dir(java)]
            state = getattr(java, getters[0])() if getters else None
            stack = jvm.org.apache.commons.lang3.ArrayUtils.toString(java.getStackTrace())[1:-1].split(",")
            causes.append(Thrown(java.getClass().getName(), java.toString(), state or "", stack))
            java = java.getCause()
        if not causes and isinstance(error, PySparkException):
            causes = _parse_connect_error(error)
    except (Py4JError, OSError):
        causes.append(Thrown("The JVM no longer answers", "SparkContext is lost", "", []))
    return causes


def _parse_connect_error(error: PySparkException) -> list[Thrown]:
    trace = getattr(error, "getStackTrace", str)() or type(error).__name__  # Spark 3.5 has no such method
    causes: list[Thrown] = []
    for part in trace.split("\nCaused by: "):
        head, *stack = part.split("\n\tat ")
        text = head if causes else str(error)
        states = re.findall(r"SQLSTATE: (\w{5})", text) or [(not causes and error.getSqlState()) or ""]
        causes.append(Thrown(head.partition(":")[0], text, states[-1], stack))
    return causes


def reuses_shuffle(rows: Any) -> bool:
    """Whether two uses of a DataFrame in one query share its shuffle, and so one reading of its source.

    Spark shares it between plans that it finds equal, and many connectors never equal themselves. A Connect
    client cannot ask, so it trusts only the scans that are known to.
    """
    if (read_setting(rows.sparkSession, "spark.sql.exchange.reuse") or "true").lower() != "true":
        return False
    if hasattr(rows, "_jdf"):
        uses = rows.union(rows)._jdf.queryExecution().sparkPlan().children()
        return uses.size() != 2 or uses.apply(0).sameResult(uses.apply(1))  # an empty input leaves no union
    scans = re.findall(r"^[\s:+\-*()\d]*(\w*Scan\b.*)", rows._explain_string(), re.MULTILINE)
    return all(re.match(_SHARED_SCANS, scan) for scan in scans)


def is_plain_scan(rows: Any) -> bool:
    """Whether a DataFrame only picks from files or memory, so that it is cheap to read once more."""
    if not hasattr(rows, "_jdf"):
        return False
    node = rows._jdf.queryExecution().optimizedPlan()
    while (name := node.nodeName()) in ("Project", "Filter", "Repartition"):
        node = node.child()
    if name == "LogicalRelation":
        return node.relation().getClass().getSimpleName() == "HadoopFsRelation"
    return name in ("LocalRelation", "InMemoryRelation", "LogicalRDD")
