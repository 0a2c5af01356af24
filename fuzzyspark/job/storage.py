"""The few file operations that the job needs, on local disks and on Hadoop's file systems."""

import glob
import hashlib
import os
import re
import shutil
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from pyspark.sql import SparkSession

from fuzzyspark.errors import ConfigError
from fuzzyspark.spark.internals import get_jvm, read_hadoop_settings


@dataclass(frozen=True)
class _AbsolutePath:
    """What needs no file system."""

    path: str
    root: str = "file:"

    @property
    def uri(self) -> str:
        return self.root + self.path

    def with_path(self, path: str) -> Self:
        return replace(self, path=path)

    def __truediv__(self, name: str) -> Self:
        return self.with_path(f"{self.path.rstrip('/')}/{name}")

    def holds(self, other: "_AbsolutePath") -> bool:
        """Whether `other` is this path or lies inside it."""
        return f"{other.uri}/".startswith(f"{self.uri.rstrip('/')}/")

    def overlaps(self, other: "_AbsolutePath") -> bool:
        return self.holds(other) or other.holds(self)


class LocalPath(_AbsolutePath):
    """A path on the driver's disks, with links resolved."""

    def exists(self) -> bool:
        return os.path.exists(self.path)

    def is_folder(self) -> bool:
        return os.path.isdir(self.path)

    def list_names(self) -> list[str]:
        return sorted(os.listdir(self.path))

    def list_files(self) -> dict[str, int]:
        """The size of each file at any depth, by its path from here. A link counts as a file."""
        sizes: dict[str, int] = {}
        for entry in list(os.scandir(self.path)):
            if entry.is_dir(follow_symlinks=False):
                inner = (self / entry.name).list_files()
                sizes |= {f"{entry.name}/{name}": size for name, size in inner.items()}
            else:
                sizes[entry.name] = entry.stat(follow_symlinks=False).st_size
        return sizes

    def compute_checksum(self) -> str:
        with open(self.path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def expand_pattern(self) -> list[Self]:
        """What the path names when it is taken as a pattern."""
        return [self.with_path(os.path.realpath(path)) for path in sorted(glob.glob(self.path))]

    def read(self) -> bytes:
        return Path(self.path).read_bytes()

    def write(self, content: bytes) -> None:
        Path(self.path).parent.mkdir(parents=True, exist_ok=True)
        Path(self.path).write_bytes(content)

    def rename(self, target: Self) -> None:
        os.rename(self.path, target.path)

    def delete(self) -> None:
        """Remove a file, or a folder with its content, if it is there."""
        if self.is_folder():
            shutil.rmtree(self.path, ignore_errors=True)
        elif self.exists():
            os.remove(self.path)


@dataclass(frozen=True, kw_only=True)
class HadoopPath(_AbsolutePath):
    """A path on HDFS or an object store, reached with the session's own settings and credentials."""

    jvm: Any
    system: Any

    @property
    def _location(self) -> Any:
        return self.jvm.org.apache.hadoop.fs.Path(self.uri)

    def exists(self) -> bool:
        return self.system.exists(self._location)

    def is_folder(self) -> bool:
        return self.system.isDirectory(self._location)

    def list_names(self) -> list[str]:
        return sorted(status.getPath().getName() for status in self.system.listStatus(self._location))

    def list_files(self) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for status in self.system.listStatus(self._location):
            name = status.getPath().getName()
            if status.isDirectory():
                sizes |= {f"{name}/{inner}": size for inner, size in (self / name).list_files().items()}
            else:
                sizes[name] = status.getLen()
        return sizes

    def compute_checksum(self) -> str:
        with closing(self.system.open(self._location)) as stream:
            return self.jvm.org.apache.commons.codec.digest.DigestUtils.sha256Hex(stream)

    def expand_pattern(self) -> list[Self]:
        found = self.system.globStatus(self._location) or []
        return [self.with_path(each.getPath().toUri().getPath()) for each in found]

    def read(self) -> bytes:
        with closing(self.system.open(self._location)) as stream:
            return bytes(self.jvm.org.apache.commons.io.IOUtils.toByteArray(stream))

    def write(self, content: bytes) -> None:
        with closing(self.system.create(self._location, True)) as stream:
            stream.write(content)

    def rename(self, target: Self) -> None:
        # Hadoop would move the folder into an existing target, and reports failure by returning false.
        if target.exists() or not self.system.rename(self._location, target._location):
            raise OSError(f"could not rename {self.uri} to {target.uri}")

    def delete(self) -> None:
        self.system.delete(self._location, True)


StoredPath = LocalPath | HadoopPath


def locate(spark: SparkSession, path: str) -> StoredPath:
    """The place that Spark would take `path` to mean."""
    path, jvm = os.path.expanduser(path), get_jvm(spark)
    scheme = urlsplit(path).scheme
    if jvm is not None and scheme != "file":
        location = jvm.org.apache.hadoop.fs.Path(path)
        system = location.getFileSystem(read_hadoop_settings(spark))
        uri = system.makeQualified(location).toUri()
        if uri.getScheme() != "file":
            root = f"{uri.getScheme()}://{uri.getAuthority() or ''}"
            return HadoopPath(uri.getPath(), root, jvm=jvm, system=system)
    elif scheme not in ("", "file"):
        raise ConfigError(f"{path}: Spark Connect gives no access to files; use a table, or spark-submit")
    return LocalPath(os.path.realpath(re.sub("^file:(//)?", "", path)))
