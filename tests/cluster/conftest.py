"""Real Spark daemons, databases and installations, each a child process that listens on 127.0.0.1 only."""

import os
import random
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow.parquet as pq
import pyspark
import pytest
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

ROOT = Path(__file__).parents[2]
SPARK_HOME = Path(pyspark.__file__).parent
FUZZYSPARK = [sys.executable, "-m", "fuzzyspark"]
CONFIG = """
left.path = "left.csv"
right.path = "right.csv"
output = { path = "out", mode = "overwrite" }
summary.path = "summary.json"
[[join.on]]
kind = "text"
left = "name"
metric = "levenshtein"
max_distance = 1
"""


def environment(**changes):
    """This process's environment, without what ties it to the suite's own Spark session."""
    inherited = ("PYSPARK_", "SPARK_", "PYTHONPATH")
    own = {key: value for key, value in os.environ.items() if not key.startswith(inherited)}
    return own | {"SPARK_LOCAL_IP": "127.0.0.1"} | {key: str(value) for key, value in changes.items()}


def execute(*command, expect=0, **variables):
    done = subprocess.run(
        list(map(str, command)), env=environment(**variables), capture_output=True, text=True, timeout=900
    )
    assert done.returncode == expect, (done.stdout + done.stderr)[-5000:]
    return done


@contextmanager
def background(*command, log, **variables):
    """A process in a group of its own, which ends with the block."""
    with open(log, "w") as file:
        child = subprocess.Popen(
            list(map(str, command)),
            env=environment(**variables),
            stdout=file,
            stderr=file,
            start_new_session=True,
        )
    try:
        yield child
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the awaited state never came"
        time.sleep(0.02)
    return found


def write_job(count):
    """Write job.toml with its inputs, and return the (left id, right id) pairs that brute force finds."""
    rng = random.Random(count)
    left, right = (
        ["".join(rng.choices("abcdefgh", k=rng.randint(4, 7))) for _ in range(count)] for _ in "lr"
    )
    for side, names in (("left", left), ("right", right)):
        Path(f"{side}.csv").write_text(
            f"{side}_id,name\n" + "".join(f"{n},{name}\n" for n, name in enumerate(names))
        )
    Path("job.toml").write_text(CONFIG)
    distances = process.cdist(left, right, scorer=Levenshtein.distance, dtype="int8")
    return sorted(zip(*(ids.tolist() for ids in (distances <= 1).nonzero()), strict=True))


def written_rows(path="out"):
    return sorted(tuple(row.values()) for row in pq.read_table(path).to_pylist())


def written_pairs(path="out"):
    return sorted((int(row[0]), int(row[2])) for row in written_rows(path))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
