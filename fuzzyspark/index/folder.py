"""An index's files, reached through Spark's readers and writers alone, so on any file system that it has.

    parts/<id>/                Parquet, written once
    manifests/<number>-<id>/   one JSON file that lists the parts of a version

Spark hides a file until it is complete, and a manifest is written after its parts. So whenever a writer
stops, the manifest with the highest number describes a whole state.
"""

import json
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, ClassVar

import numpy as np
from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from fuzzyspark.errors import ConfigError, DataError
from fuzzyspark.index.manifest import IndexPart, Manifest
from fuzzyspark.text.rarity import Rarity

_OWN_FILE = re.compile(r"/(parts/[0-9a-f]{32}|manifests/(\d{10})-[0-9a-f]{32})/[^/]+$")
_WEIGHTS = "text int, values long, terms binary, counts binary"
_ROWS_PER_FILE = 500_000
_LARGEST_SUMMED = 128 << 20
"""A checksum needs the whole file in memory."""
_QUICKLY_SUMMED = 1 << 20


def escape_path(path: str) -> str:
    """The address for Spark's readers, which would take `[1]` in a name as a pattern."""
    return re.sub(r"([*?\[\]{}\\])", r"\\\1", path)


@dataclass(frozen=True)
class IndexFolder:
    spark: SparkSession
    path: str

    noun: ClassVar[str] = "index"
    owner: ClassVar[str] = "an index's"
    manifest_type: ClassVar[Any] = Manifest
    format_version: ClassVar[int] = 2
    """Version 1 has the same layout, and fewer kinds of condition."""
    remedy: ClassVar[str] = "build it again"

    def claim(self, *, overwrite: bool) -> int:
        """The newest version's number, or 0, once it is clear that an index may be built here."""
        if not all(map(_OWN_FILE.search, self._list_files())):
            raise ConfigError(f"{self.path} holds files that are not {self.owner}; name a new folder")
        number = max(self._list_versions(), default=0)
        if number and not overwrite:
            raise ConfigError(f"{self.path} holds an index already; to replace it, set overwrite")
        return number

    def write(self, frame: DataFrame) -> IndexPart:
        folder = uuid.uuid4().hex
        frame.write.option("maxRecordsPerFile", _ROWS_PER_FILE).parquet(f"{self.path}/parts/{folder}")
        return IndexPart(folder=folder, files=self._sum_files([folder], _LARGEST_SUMMED)[folder])

    def read(self, parts: Sequence[IndexPart], schema: StructType | str) -> DataFrame:
        reader = self.spark.read.schema(schema).options(ignoreMissingFiles=False, ignoreCorruptFiles=False)
        reader = reader.option("parquet.page.verify-checksum.enabled", True)
        return reader.parquet(*(escape_path(f"{self.path}/parts/{part.folder}") for part in parts))

    def commit(self, number: int, manifest: Any) -> None:
        """Make this the newest version, unless another writer has moved it on from the version before."""
        rival = ConfigError(
            f"another writer changed the {self.noun} {self.path} meanwhile, so this change was left out: "
            "run it again, one writer at a time"
        )
        if max(self._list_versions(), default=0) >= number:
            raise rival
        state, folder = manifest.model_dump_json(), f"manifests/{number:010}-{uuid.uuid4().hex}"
        fields = {"format_version": self.format_version, "sha256": _hash(state), "state": state}
        record = self.spark.range(1, numPartitions=1).select(*(F.lit(v).alias(k) for k, v in fields.items()))
        record.write.json(f"{self.path}/{folder}", compression="none")
        if len(self._list_versions()[number]) > 1:
            self._erase(folder)
            raise rival

    def read_newest(self) -> tuple[int, Any]:
        versions = self._list_versions()
        if not versions:
            raise DataError(f"there is no index at {self.path}: check the path, or make one with build_index")
        with self._blame_damage("its manifest cannot be read"):
            files = self._read_files(versions[max(versions)]).select("modificationTime", "path", "content")
            # Of two writers that raced, the later withdraws.
            record = json.loads(min(files.collect()).content)
            if record["format_version"] > self.format_version:
                raise DataError(
                    f"the {self.noun} {self.path} has format version {record['format_version']}, and this "
                    f"fuzzyspark reads up to {self.format_version}: upgrade fuzzyspark"
                )
            if _hash(record["state"]) != record["sha256"]:
                raise self._report_damage("its manifest has been altered")
            return max(versions), self.manifest_type.from_json(record["state"])

    def verify(self, manifest: Any, *, fully: bool = False) -> None:
        """Check every file's size, and `fully` its checksum. A join checks the Parquet pages it reads."""
        files = sum(len(part.files) for part in manifest.parts)
        largest = _LARGEST_SUMMED if fully else _QUICKLY_SUMMED // max(files, 1)
        with self._blame_damage("some of its files are missing or cannot be read"):
            found = self._sum_files([part.folder for part in manifest.parts], largest)
        for part in manifest.parts:
            written = {
                name: (size, crc if size <= largest else None) for name, (size, crc) in part.files.items()
            }
            if found[part.folder] != written:
                raise self._report_damage(
                    f"the files in parts/{part.folder} are not the ones that were written"
                )

    def vacuum(self, manifest: Any) -> None:
        """Empty the parts that this manifest does not list."""
        used = {f"parts/{part.folder}" for part in manifest.parts}
        found = {own[1] for file in self._list_files() if (own := _OWN_FILE.search(file)) and not own[2]}
        for folder in found - used:
            self._erase(folder)

    def write_weights(self, rarities: Mapping[int, Rarity]) -> IndexPart:
        rows = [
            (n, each.values, each.keys.astype("<i8").tobytes(), each.counts.astype("<i8").tobytes())
            for n, each in rarities.items()
        ]
        return self.write(self.spark.createDataFrame(rows, _WEIGHTS).repartition(1))

    def read_weights(self, parts: Sequence[IndexPart]) -> dict[int, Rarity]:
        return {
            text: Rarity(values, *(np.frombuffer(each, "<i8").copy() for each in arrays))
            for text, values, *arrays in (self.read(parts, _WEIGHTS).collect() if parts else [])
        }

    def _erase(self, folder: str) -> None:
        """Spark has no call that deletes. Overwriting with no rows in no partitions leaves no data file."""
        nothing = self.spark.range(0).withColumn("part", F.col("id")).write.partitionBy("part")
        nothing.option("partitionOverwriteMode", "static").parquet(f"{self.path}/{folder}", "overwrite")

    def _list_files(self) -> set[str]:
        try:
            # Given a single path that does not exist, Spark also logs a stack trace.
            return set(self._read_files(["", ""]).inputFiles())
        except AnalysisException as error:
            if "PATH_NOT_FOUND" not in str(error):
                raise
            return set()

    def _list_versions(self) -> dict[int, list[str]]:
        versions: dict[int, list[str]] = {}
        for file in self._list_files():
            if (own := _OWN_FILE.search(file)) and own[2]:
                versions.setdefault(int(own[2]), []).append(own[1])
        return versions

    def _read_files(self, folders: Sequence[str]) -> DataFrame:
        reader = self.spark.read.format("binaryFile").option("recursiveFileLookup", True)
        return reader.load([escape_path(f"{self.path}/{folder}") for folder in folders])

    def _sum_files(self, folders: Sequence[str], largest: int) -> dict[str, dict[str, Any]]:
        """By folder and name, each file's size and, up to `largest` bytes, its CRC-32."""
        files = self._read_files([f"parts/{folder}" for folder in folders])
        small = F.col("length") <= largest
        summed = files.where(small).select("path", "length", F.crc32("content"))
        others = files.where(~small).select("path", "length", F.lit(None))
        found: dict[str, dict[str, Any]] = {folder: {} for folder in folders}
        for path, size, crc in summed.union(others).collect():
            *_, folder, name = path.split("/")
            found[folder][name] = size, crc
        return found

    def _report_damage(self, cause: str) -> DataError:
        return DataError(f"the {self.noun} {self.path} is damaged: {cause}. Restore it, or {self.remedy}")

    @contextmanager
    def _blame_damage(self, cause: str) -> Iterator[None]:
        try:
            yield
        except (PySparkException, Py4JJavaError, ValueError, LookupError, TypeError) as error:
            raise self._report_damage(cause) from error


def _hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()
