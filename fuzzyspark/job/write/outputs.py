"""Publishes the outputs of a run together: all are checked, then all staged, and only then swapped in."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import permutations

from pyspark.sql import DataFrame

from fuzzyspark.errors import ConfigError
from fuzzyspark.job.failures import blamed_on, failed_in_a_task, known_cause
from fuzzyspark.job.read.sources import Input
from fuzzyspark.job.run import Run
from fuzzyspark.job.storage import holds
from fuzzyspark.job.write.catalog import CatalogTable
from fuzzyspark.job.write.database import DatabaseTable
from fuzzyspark.job.write.folder import Folder
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.job.write.target import Connector, Target


class Outputs:
    """The outputs of a run, by their keys in the config. Making it refuses those that may not be written."""

    def __init__(self, run: Run, outputs: Mapping[str, Output], inputs: Sequence[Input]) -> None:
        self.targets: dict[str, Target] = {}
        for key, output in outputs.items():
            kind = (
                Folder
                if output.path
                else DatabaseTable
                if output.url
                else CatalogTable
                if output.table
                else Connector
            )
            with blamed_on(key):
                self.targets[key] = kind(run, key, output)
        for one, other in permutations(self.targets.values(), 2):
            if _overlap(one, other):
                raise ConfigError(f"{other.key} lies in {one.key}; give each output a place of its own")
        for key, target in self.targets.items():
            run.cleanup.callback(_discard, target)
            with blamed_on(key):
                target.check(inputs)

    @property
    def is_one_folder(self) -> bool:
        """Whether the rows are used just once, by a plain write of files."""
        return [type(target) for target in self.targets.values()] == [Folder]

    def stage(self, frames: Mapping[str, DataFrame]) -> None:
        for key, target in self.targets.items():
            try:
                target.stage(frames[key])
            except Exception as error:
                if known_cause(error) or failed_in_a_task(error):
                    raise  # the match runs inside the write, and its failures are not the output's
                with blamed_on(key):
                    raise

    def publish(self, summary: bytes) -> None:
        # Databases go first, as the likeliest to refuse.
        for target in sorted(self.targets.values(), key=lambda target: isinstance(target, Folder)):
            with blamed_on(target.key):
                target.publish(summary)


def _overlap(one: Target, other: Target) -> bool:
    if isinstance(one, Folder) and isinstance(other, Folder):
        return holds(one.place, other.place)
    tables = [(target.output.url, str(target.output.table).lower()) for target in (one, other)]
    return bool(one.output.table) and tables[0] == tables[1]


def _discard(target: Target) -> None:
    with suppress(Exception):  # a failure to tidy up must not hide the failure that caused it
        target.discard()
