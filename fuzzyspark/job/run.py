"""What the parts of one run share."""

import posixpath
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

from pyspark.sql import DataFrame, SparkSession

from fuzzyspark.job.config import Config
from fuzzyspark.job.progress import Progress
from fuzzyspark.job.redaction import Secrets
from fuzzyspark.job.session import SMALL_INPUT_BYTES, open_session
from fuzzyspark.job.storage import LocalPath, locate
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.spark.internals import get_jvm, has_checkpoint_folder, is_local, unset_checkpoint_folder
from fuzzyspark.spark.runtime import check_runtime


@dataclass
class Run:
    """A session, the user's terminal, and whatever must be removed when the run ends."""

    spark: SparkSession
    progress: Progress
    secrets: Secrets
    cleanup: ExitStack
    owns_spark: bool
    """Whether Spark's driver ends with the run."""

    def keep(self, frame: DataFrame) -> DataFrame:
        """Compute `frame` once, however often the run uses it."""
        self.cleanup.callback(frame.unpersist)
        return frame.persist()

    def guard_against_lost_executors(self, output: Output) -> None:
        """On a cluster, checkpoints go to a hidden folder beside the output, or else in the warehouse."""
        spark = self.spark
        if get_jvm(spark) is None or is_local(spark) or has_checkpoint_folder(spark):
            return
        if output.path and output.file_format != "xlsx":  # the driver alone writes a workbook
            place = locate(spark, output.path)
            shared = place.with_path(posixpath.dirname(place.path))
        else:
            shared = locate(spark, str(spark.conf.get("spark.sql.warehouse.dir")))
            if isinstance(shared, LocalPath):  # nothing says that the executors see it
                return
        # The name is the same in each run, which so removes what a killed one has left.
        folder = shared / f".fuzzyspark-checkpoints-{crc32(output.label.encode()):08x}"
        self.cleanup.callback(folder.delete)
        spark.sparkContext.setCheckpointDir(folder.uri)
        self.cleanup.callback(unset_checkpoint_folder, spark)


@contextmanager
def start_run(config: Config, secrets: Secrets, *, verbose: bool = False) -> Iterator[Run]:
    """Start Spark for `config`, and tidy up when the block ends."""
    progress = Progress(secrets)
    with ExitStack() as cleanup:
        cleanup.enter_context(warnings.catch_warnings())
        warnings.showwarning = lambda message, *_: progress.say(f"warning: {message}")
        # It comes with every UDF, and Python 3.15 has no older pandas. The tests run on both.
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
        was_open = SparkSession.getActiveSession() is not None
        with progress.stage("start"):
            small = all(_is_small(source.path) for source in config.list_sources())
            spark = cleanup.enter_context(
                open_session(config.spark, small=small, verbose=verbose, say=progress.say)
            )
        check_runtime(spark)  # reading an input may use Arrow too
        if get_jvm(spark) is not None:
            progress.tracker = spark.sparkContext.statusTracker()
        yield Run(spark, progress, secrets, cleanup, not was_open and get_jvm(spark) is not None)


def _is_small(path: str | None) -> bool:
    if not path or not Path(path).exists():
        return False
    return sum(each.stat().st_size for each in [Path(path), *Path(path).rglob("*")]) < SMALL_INPUT_BYTES
