"""What the parts of one run share."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from fuzzyspark.job.config import Config
from fuzzyspark.job.progress import Progress
from fuzzyspark.job.redaction import Secrets
from fuzzyspark.job.session import SMALL_INPUT_BYTES, open_session
from fuzzyspark.spark.internals import get_jvm


@dataclass
class Run:
    """A session, the user's terminal, and whatever must be removed when the run ends."""

    spark: SparkSession
    progress: Progress
    secrets: Secrets
    cleanup: ExitStack

    def keep(self, frame: DataFrame) -> DataFrame:
        """Compute `frame` once, however often the run uses it."""
        self.cleanup.callback(frame.unpersist)
        return frame.persist()


@contextmanager
def start_run(config: Config, secrets: Secrets, *, verbose: bool = False) -> Iterator[Run]:
    """Start Spark for `config`, and tidy up when the block ends."""
    progress = Progress(secrets)
    with ExitStack() as cleanup:
        with progress.stage("start"):
            small = all(_is_small(source.path) for source in config.list_sources())
            spark = cleanup.enter_context(open_session(config.spark, small=small, verbose=verbose))
        if get_jvm(spark) is not None:
            progress.tracker = spark.sparkContext.statusTracker()
        yield Run(spark, progress, secrets, cleanup)


def _is_small(path: str | None) -> bool:
    if not path or not Path(path).exists():
        return False
    return sum(each.stat().st_size for each in [Path(path), *Path(path).rglob("*")]) < SMALL_INPUT_BYTES
