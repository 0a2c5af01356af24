"""Applies the config's `[spark]` to a JVM or a session that runs already, and says what comes too late."""

import glob
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import chain

from pyspark import SparkConf
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from fuzzyspark.errors import ConfigError
from fuzzyspark.job.failures import blame
from fuzzyspark.spark.internals import add_session_jar, extend_class_path, get_jvm, read_setting

JARS = "spark.jars"
Say = Callable[[str], None]
# What spark-submit reads before it starts the driver.
_AT_LAUNCH = re.compile(
    r"spark\.(jars(\..*)?|submit\..*|pyspark\.(driver\.)?python"
    r"|driver\.(memory|(extra|default)JavaOptions|extraClassPath|extraLibraryPath|userClassPathFirst))"
)
# A session takes these without complaint, and never reads them.
_AT_START = re.compile(
    r"spark\.(master|remote|(app|driver|executor|executorEnv|yarn|kubernetes|local|log|hadoop\.(hive|javax))\..*"
    r"|serializer|sql\.catalog\.spark_catalog(\..*)?)"
)


def apply_to_submitted_jvm(settings: Mapping[str, str], say: Say) -> dict[str, str]:
    """Returns the settings that a session can still start with, but for the jars."""
    given = SparkConf()
    late = [
        key
        for key in sorted(settings.keys() - {JARS})
        if _AT_LAUNCH.fullmatch(key) and given.get(key) != settings[key]
    ]
    for key in late:
        say(f"{key} is not applied, as the driver runs already; pass it to spark-submit with --conf")
    # A session loads its extensions as it starts, before it can be given a jar.
    _load_local_jars(_find_jars(settings.get(JARS, "")))
    return {key: value for key, value in settings.items() if key not in (JARS, *late)}


def apply_to_session(spark: SparkSession, settings: Mapping[str, str], say: Say) -> None:
    changed = {key: value for key, value in settings.items() if _read(spark, key) != value}
    _refuse_loaded_catalogs(spark, changed)
    for key, value in changed.items():
        if key == JARS and get_jvm(spark) is not None:  # a Connect client's files are not the server's
            add_jars(spark, value, say)
        elif not _set(spark, key, value):
            say(
                f"{key} is not applied, as Spark runs already; set it where the session starts: in the "
                "cluster's or server's settings, or with --conf"
            )


def add_jars(spark: SparkSession, names: str, say: Say) -> None:
    """`names` is the value of `spark.jars`."""
    name_missing_jars(names, say)
    _load_local_jars(found := _find_jars(names))
    for jar in chain.from_iterable(found.values()):
        with blame(JARS):
            add_session_jar(spark, jar)


def name_missing_jars(names: str, say: Say) -> None:
    for name, jars in _find_jars(names).items():
        if not jars:
            say(f"{JARS}: {name} is not applied, as the driver has no such file; mend it, or use --jars")


def _load_local_jars(found: Mapping[str, list[str]]) -> None:
    extend_class_path([jar for jars in found.values() for jar in jars if os.path.isabs(jar)])


def _find_jars(names: str) -> dict[str, list[str]]:
    """For each name, its absolute paths on the driver's disks, or its address elsewhere."""
    found = {}
    for name in filter(None, map(str.strip, names.split(","))):
        path = re.sub(r"^(file|local):(//)?", "", name)
        paths = [path] if os.path.exists(path) else sorted(glob.glob(path))
        found[name] = [name] if re.match(r"[\w+.-]+:/", path) else list(map(os.path.abspath, paths))
    return found


def _name_in_session(key: str) -> str:
    """A session hands its settings to Hadoop as they are, so they must not have the prefix."""
    return key.removeprefix("spark.hadoop.")


def _read(spark: SparkSession, key: str) -> str | None:
    return read_setting(spark, _name_in_session(key)) or read_setting(spark, key)


def _set(spark: SparkSession, key: str, value: str) -> bool:
    if not (_AT_LAUNCH.fullmatch(key) or _AT_START.fullmatch(key)):
        with blame(key), suppress(AnalysisException):  # how Spark refuses its static and core settings
            spark.conf.set(_name_in_session(key), value)
            return True
    return False


def _refuse_loaded_catalogs(spark: SparkSession, changed: Mapping[str, str]) -> None:
    """A catalog reads its settings once, so the job would read and write at its old address."""
    for key in changed:
        found = re.match(r"spark\.sql\.catalog\.(?!spark_catalog\b)([^.]+)", key)
        if found and found[1] in [row[0] for row in spark.sql("SHOW CATALOGS").collect()]:
            raise ConfigError(
                f"{key} cannot change, as this session has used the catalog; give the catalog another name"
            )
