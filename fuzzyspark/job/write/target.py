"""What every kind of output can do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame

from fuzzyspark.errors import ConfigError
from fuzzyspark.job.read.sources import Input
from fuzzyspark.job.run import Run
from fuzzyspark.job.write.formats import make_writer
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.spark.internals import load_data_source


@dataclass(eq=False, repr=False)
class Target(ABC):
    """One output of the run that `token` names. The last good result stays as it is through these steps."""

    run: Run
    key: str
    output: Output
    token: str

    def __post_init__(self) -> None:  # noqa: B027
        """Name the places that this output uses."""

    @abstractmethod
    def exists(self) -> bool:
        """Whether there is a result to lose."""

    @abstractmethod
    def check(self, inputs: Sequence[Input]) -> None:
        """Refuse, before the work, an output that may not be written."""

    def rehearse(self, empty: DataFrame) -> None:  # noqa: B027
        """Refuse the result's columns, given with no rows, if they cannot be written."""

    @abstractmethod
    def stage(self, frame: DataFrame) -> None:
        """Write the rows aside."""

    @abstractmethod
    def discard(self) -> None:
        """Remove what this run has left aside."""

    def refuse(self, reason: str) -> ConfigError:
        return ConfigError(f"{self.key}: {self.output.label} {reason}")

    def require_overwrite(self) -> None:
        if self.output.mode != "overwrite":
            raise self.refuse('exists already; to replace it, set mode = "overwrite" or pass --overwrite')


class RenamedTarget(Target):
    """An output that is swapped in, by renames unless it says otherwise. `journal.py` drives these steps."""

    # Paths or catalog names: each has `exists`, `rename` and `delete`.
    place: Any
    staged: Any
    previous: Any
    journal: Any

    def exists(self) -> bool:
        return self.place.exists()

    def check_replaceable(self) -> None:
        if self.exists():
            self.require_overwrite()
            self.check_unchanged()

    def rehearse(self, empty: DataFrame) -> None:
        self.stage(empty)
        self.staged.delete()

    @abstractmethod
    def check_unchanged(self) -> None:
        """Refuse an existing output that holds anything but what the job wrote."""

    @abstractmethod
    def is_new(self) -> bool:
        """Whether this run's result stands in the output's place."""

    @abstractmethod
    def seal(self, summary: bytes) -> None:
        """Complete the staged result."""

    def swap(self) -> None:
        """Put the staged result in the output's place, and keep the previous one."""
        if self.exists():
            self.remove(self.previous)
            self.place.rename(self.previous)
        self.staged.rename(self.place)

    def restore(self) -> None:
        """Put the previous result back if the output's place is empty."""
        if self.previous.exists() and not self.exists():
            self.previous.rename(self.place)

    def withdraw(self) -> None:
        """Take this run's result out of the output's place."""
        self.place.rename(self.staged)

    def drop_previous(self) -> None:
        self.remove(self.previous)

    def remove(self, result: Any) -> None:
        result.delete()

    @abstractmethod
    def read_journal(self) -> dict[str, Any] | None: ...

    @abstractmethod
    def write_journal(self, journal: dict[str, Any]) -> None:
        """Store it in one step, and show readers that the output is being replaced."""

    def drop_journal(self) -> None:
        self.journal.delete()


class Connector(Target):
    """A format with neither path nor table. It cannot be staged, so it is written after the checks."""

    def exists(self) -> bool:
        return self.output.mode == "overwrite"  # there is no way to ask

    def check(self, inputs: Sequence[Input]) -> None:
        place = (self.output.format, self.output.options)
        if any((each.source.format, each.source.options) == place for each in inputs):
            raise self.refuse("is an input; write somewhere else")
        load_data_source(self.run.spark, str(self.output.format))

    def stage(self, frame: DataFrame) -> None:
        self._frame = frame

    def write(self) -> None:
        make_writer(self._frame, self.output).mode(self.output.mode).save()

    def discard(self) -> None:
        """Nothing was put aside."""
