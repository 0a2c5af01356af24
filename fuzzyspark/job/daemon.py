"""The parent of a local run's Python workers. It loads the libraries once, and the workers inherit them."""

import os
import sys
import threading
from contextlib import suppress

from pyspark import SparkConf
from pyspark.sql import SparkSession

from fuzzyspark.text.normalizer import Normalizer

SETTING, MODULE = "spark.python.daemon.module", "fuzzyspark.job.daemon"


def can_preload(conf: SparkConf) -> bool:
    """Whether the workers run this very Python, on a system where it may fork with these libraries loaded."""
    own = os.environ.get("PYSPARK_PYTHON") == sys.executable and not conf.contains("spark.pyspark.python")
    return own and sys.platform == "linux" and not conf.contains(SETTING)


def start_early(spark: SparkSession) -> None:
    """Have Spark start the daemon while the driver, on one core, opens the inputs and plans."""

    def run_one_task() -> None:
        with suppress(Exception):  # the run's own tasks report whatever is wrong with the workers
            spark.range(0, 1, 1, 1).mapInArrow(lambda batches: batches, "id long").collect()

    threading.Thread(target=run_one_task, daemon=True).start()


if __name__ == "__main__":
    from pyspark import daemon

    Normalizer().apply(["numba sets itself up when its first kernel runs"])
    daemon.manager()
