"""The whole process, under each kind of master."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest

from tests.cluster.conftest import (
    FUZZYSPARK,
    ROOT,
    SPARK_HOME,
    background,
    environment,
    execute,
    free_port,
    wait_for,
    write_job,
    written_pairs,
)

QUICK_JVM = "-XX:TieredStopAtLevel=1"


@pytest.mark.long
def test_spark_submit_to_a_local_cluster():
    expected = write_job(300)
    execute(
        *[SPARK_HOME / "bin/spark-submit", "--master", "local-cluster[2,1,1024]"],
        *["--driver-java-options", QUICK_JVM, "--conf", f"spark.executor.extraJavaOptions={QUICK_JVM}"],
        *["--conf", "spark.ui.enabled=false", "--conf", "spark.sql.shuffle.partitions=2"],
        *[ROOT / "jobs/fuzzy_join.py", "--config", "job.toml"],
        SPARK_HOME=SPARK_HOME,
        SPARK_LOCAL_HOSTNAME="127.0.0.1",
        SPARK_WORKER_DIR=Path("work").absolute(),
        PYSPARK_PYTHON=sys.executable,
    )
    assert written_pairs() == expected


@pytest.mark.slow
@pytest.mark.parametrize("case", ["plain", "log4j2 file", "verbose"])
def test_a_cluster_logs_a_cell_only_when_asked(case):
    verbose = ["--verbose"] if case == "verbose" else []
    if case == "log4j2 file":
        if pyspark.__version__ < "4":
            pytest.skip("Spark 3.5 does not pass its log level to executors")
        Path("conf").mkdir()
        Path("conf/log4j2.properties").write_text(
            "rootLogger.level=info\nrootLogger.appenderRef.a.ref=a\nappender.a.type=Console\nappender.a.name=a\n"
        )
    write_job(10)
    pq.write_table(pa.table({"name": ["Confidential"]}), "left.parquet")
    for name in ("bin", "jars", "python"):  # a local cluster keeps its executors' logs under SPARK_HOME
        Path(name).symlink_to(SPARK_HOME / name)
    done = execute(
        *[SPARK_HOME / "bin/spark-submit", "--master", "local-cluster[1,1,1024]"],
        *["--driver-java-options", QUICK_JVM, "--conf", f"spark.executor.extraJavaOptions={QUICK_JVM}"],
        *["--conf", "spark.ui.enabled=false", ROOT / "jobs/fuzzy_join.py", "--config", "job.toml", *verbose],
        *["--set", "left.path=left.parquet", "--set", "left.where=to_number(name, '9') > 0"],
        expect=3,
        PYTHONPATH=ROOT,
        SPARK_HOME=Path.cwd(),
        SPARK_LOCAL_HOSTNAME="127.0.0.1",
        PYSPARK_PYTHON=sys.executable,
    )
    executors = "".join(log.read_text() for log in Path("work").glob("*/*/std*"))
    assert executors
    assert ("Confidential" in done.stdout + done.stderr, "Confidential" in executors) == (bool(verbose),) * 2


@pytest.mark.skipif(
    not list(SPARK_HOME.glob("jars/spark-connect_*")), reason="no Connect server in Spark 3.5"
)
@pytest.mark.long
def test_spark_connect():
    expected, port = write_job(300), free_port()
    with background(
        *[SPARK_HOME / "bin/spark-submit", "--master", "local[2]", "--driver-java-options", QUICK_JVM],
        *["--conf", "spark.connect.grpc.binding.address=127.0.0.1"],
        *["--conf", f"spark.connect.grpc.binding.port={port}", "--conf", "spark.ui.enabled=false"],
        *["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"],
        log="server.log",
        PYTHONPATH=ROOT,
        SPARK_HOME=SPARK_HOME,
        PYSPARK_PYTHON=sys.executable,
    ):
        wait_for(lambda: "Spark Connect server started" in Path("server.log").read_text())
        settings = ["--set", "spark.sql.shuffle.partitions=2"]
        settings += ["--set", "spark.sql.catalogImplementation=hive", "--set", "spark.hadoop.fs.example=1"]
        done = execute(
            *FUZZYSPARK, "run", "job.toml", *settings, SPARK_REMOTE=f"sc://127.0.0.1:{port}", PYTHONPATH=ROOT
        )
    assert re.findall(r"(\S+) is not applied", done.stderr) == ["spark.sql.catalogImplementation"]
    assert written_pairs() == expected
    assert json.loads(Path("summary.json").read_text())["rows"]["pairs"] == len(expected)


@pytest.mark.long
def test_a_terminal_gets_a_bar_and_a_mistake_no_stack_trace():
    Path("a.json").write_text('{"name": "Rome"}\n{"name": \n')
    command = [*FUZZYSPARK, "join", "a.json", "a.json", "--on", "name", "--out", "out"]
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, env=environment(TERM="xterm"), stdout=theirs, stderr=theirs) as child:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    before, _, message = shown.decode().partition("fuzzyspark: error: ")
    assert child.returncode == 3
    assert "━" in before
    assert not any(noise in before for noise in ("WARN", "log4j", "Exception", "log level"))
    assert "malformed" in message
    assert len(message.splitlines()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_says_so_and_publishes_nothing(number):
    write_job(12_000)
    with background(*FUZZYSPARK, "run", "job.toml", log="job.log") as job:
        wait_for(lambda: "fuzzyspark: match" in Path("job.log").read_text())
        job.send_signal(number)
        assert job.wait(120) == 130
    assert Path("job.log").read_text().endswith("fuzzyspark: match\nfuzzyspark: stopped\n")
    assert not Path("out").exists()
    assert json.loads(Path("summary.json").read_text())["status"] == "failed"


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_run_that_is_stopped_as_spark_starts_leaves_no_process(number):
    write_job(10)

    def list_commands():
        listed = subprocess.run(
            ["ps", "-o", "args=", "--sid", str(job.pid)], capture_output=True, check=False
        )
        return listed.stdout.decode()

    with background(*FUZZYSPARK, "run", "job.toml", "--set", "spark.jars=absent.jar", log="job.log") as job:
        wait_for(lambda: "java" in list_commands())
        job.send_signal(number)
        assert job.wait(120) == 130
        wait_for(lambda: "java -" not in list_commands())
    assert "absent.jar is not applied" in Path("job.log").read_text()
    assert Path("job.log").read_text().endswith("fuzzyspark: stopped\n")


@pytest.mark.slow
def test_a_table_in_a_metastore_is_replaced_by_the_next_run():
    expected = write_job(30)
    Path("job.toml").write_text(Path("job.toml").read_text().replace('path = "out"', 'table = "matches"'))
    assert "no metastore" in execute(*FUZZYSPARK, "run", "job.toml", expect=2).stderr
    for _ in range(2):
        execute(*FUZZYSPARK, "run", "job.toml", "--set", "spark.sql.catalogImplementation=hive")
    assert len(pq.read_table("spark-warehouse/matches")) == len(expected)
