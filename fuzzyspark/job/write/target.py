"""The steps by which any output is published."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from pyspark.sql import DataFrame, DataFrameWriter
from pyspark.sql import functions as F

from fuzzyspark.errors import ConfigError
from fuzzyspark.job.places import Options
from fuzzyspark.job.read.sources import Input, column
from fuzzyspark.job.run import Run
from fuzzyspark.job.write.output_config import Output

# Spark's defaults would trim values, escape quotes with a backslash, and drop the header and null fields.
_WRITE_DEFAULTS: dict[str, Options] = {
    "csv": {
        "header": True,
        "escape": '"',
        "ignoreLeadingWhiteSpace": False,
        "ignoreTrailingWhiteSpace": False,
    },
    "json": {"ignoreNullFields": False},
}
_EXACT_TIMES: Options = {
    "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
}


class Target(ABC):
    """One output. The steps come in this order, and the last good result stays as it is until `publish`."""

    def __init__(self, run: Run, key: str, output: Output) -> None:
        self.run, self.key, self.output = run, key, output

    @abstractmethod
    def check(self, inputs: Sequence[Input]) -> None:
        """Refuse, before the work, an output that may not be written."""

    @abstractmethod
    def stage(self, frame: DataFrame) -> None:
        """Write the rows aside."""

    @abstractmethod
    def publish(self, summary: bytes) -> None:
        """Put the staged rows in the output's place."""

    @abstractmethod
    def discard(self) -> None:
        """Remove what is left aside, whether or not it was published."""

    def refusal(self, reason: str) -> ConfigError:
        return ConfigError(f"{self.key}: {self.output.label} {reason}")

    def require_overwrite(self) -> None:
        if self.output.mode != "overwrite":
            raise self.refusal('exists already; to replace it, set mode = "overwrite" or pass --overwrite')

    def writer(self, frame: DataFrame) -> DataFrameWriter:
        kind = self.output.file_format
        defaults = _WRITE_DEFAULTS[kind] | _EXACT_TIMES if kind in _WRITE_DEFAULTS else {}
        if self.output.label.lower().endswith(".tsv"):
            defaults["sep"] = "\t"
        if kind == "csv":
            frame = _nested_as_json(frame)
        writer = frame.write.format(kind).options(**defaults | self.output.options)
        return writer.partitionBy(*self.output.partition_by) if self.output.partition_by else writer


def _nested_as_json(frame: DataFrame) -> DataFrame:
    nested = [name for name, kind in frame.dtypes if kind.startswith(("array", "map", "struct"))]
    return frame.withColumns({name: F.to_json(column(name)) for name in nested}) if nested else frame


class Connector(Target):
    """A format with neither path nor table. It cannot be staged, so it is written after the checks."""

    def check(self, inputs: Sequence[Input]) -> None:
        if any(
            (each.source.format, each.source.options) == (self.output.format, self.output.options)
            for each in inputs
        ):
            raise self.refusal("is an input; write somewhere else")

    def stage(self, frame: DataFrame) -> None:
        self._frame = frame

    def publish(self, summary: bytes) -> None:
        self.writer(self._frame).mode(self.output.mode).save()

    def discard(self) -> None:
        """Nothing was put aside."""
