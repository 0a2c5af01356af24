"""An output that is a folder of files. Its manifest tells the job's files from anyone else's."""

import json
import posixpath
import re
import struct
import zlib
from collections import Counter
from collections.abc import Collection
from typing import Any

from pyspark.sql import DataFrame

from fuzzyspark.job.storage import LocalPath
from fuzzyspark.job.write.files import WARNING, PathTarget
from fuzzyspark.job.write.formats import make_writer

MANIFEST, SUMMARY, MARKER = "_FUZZYSPARK", "_summary.json", "_INCOMPLETE"
# A checksum brings the file to the driver, so on other file systems larger outputs are known by size alone.
_REMOTE_FILES, _REMOTE_BYTES = 200, 64 << 20
_PART = re.compile(r"(?:[^/]+=[^/]*/)+part-\d+-([0-9a-f-]{36})[.-]c\d+([.\w]*)")


class OutputFolder(PathTarget):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.marker = self.place / MARKER

    def _read_manifest(self) -> Any:
        try:
            return json.loads(file.read()) if (file := self.place / MANIFEST).exists() else None
        except ValueError:
            return None

    def is_new(self) -> bool:
        return isinstance(manifest := self._read_manifest(), dict) and manifest.get("run") == self.token

    def check_unchanged(self) -> None:
        if not self.place.is_folder():
            raise self.refuse("is a file that fuzzyspark did not write; remove it, or write somewhere else")
        sizes, manifest = self.place.list_files(), self._read_manifest()
        if isinstance(manifest, list):
            written = dict.fromkeys(_infer_files(manifest, sizes))
        else:
            written = manifest.get("files", {}) if isinstance(manifest, dict) else {}
        known = {*written, *([MANIFEST] if written else []), MARKER}
        known |= set(map(_name_sidecar, known))
        for name, size in sorted(sizes.items()):
            if name not in known and posixpath.basename(name) != ".DS_Store":
                raise self.refuse(
                    f"holds {name}, which fuzzyspark did not write; move it, or write somewhere else"
                )
            if name in written and self._is_edited(name, size, written[name]):
                raise self.refuse(
                    f"holds {name}, which was changed after fuzzyspark wrote it; move it, or write "
                    "somewhere else"
                )

    def _is_edited(self, name: str, size: int, record: list[Any] | None) -> bool:
        file = self.place / name
        if record:
            return size != record[0] or (record[1] is not None and file.compute_checksum() != record[1])
        sidecar = self.place / _name_sidecar(name)
        return isinstance(file, LocalPath) and sidecar.exists() and not _fits_sidecar(file, sidecar.read())

    def stage(self, frame: DataFrame) -> None:
        make_writer(frame, self.output).save(self.staged.uri)

    def seal(self, summary: bytes) -> None:
        super().seal(summary)
        (self.staged / SUMMARY).write(summary)
        sizes = {name: size for name, size in self.staged.list_files().items() if not name.endswith(".crc")}
        small = len(sizes) <= _REMOTE_FILES and sum(sizes.values()) <= _REMOTE_BYTES
        summed = small or isinstance(self.staged, LocalPath)
        files = {
            name: [size, (self.staged / name).compute_checksum() if summed else None]
            for name, size in sizes.items()
        }
        (self.staged / MANIFEST).write(json.dumps({"run": self.token, "files": files}).encode())
        (self.staged / MARKER).write(WARNING)


def _name_sidecar(name: str) -> str:
    """Where Hadoop keeps the checksums of a file on a local disk."""
    return re.sub(r"[^/]+$", r".\g<0>.crc", name)


def _fits_sidecar(file: LocalPath, sidecar: bytes) -> bool:
    """A sidecar is "crc\\0", the size of a chunk, and each chunk's CRC-32."""
    with open(file.path, "rb") as content:
        chunks = iter(lambda: content.read(int.from_bytes(sidecar[4:8])), b"")
        return b"".join(struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks) == sidecar[8:]


def _infer_files(top_names: list[str], names: Collection[str]) -> list[str]:
    """The job's files under a manifest of version 0.1, which lists only the top of the folder.

    Below that, Spark gives all files of one write the same random id and suffix.
    """
    parts = [found for name in names if (found := _PART.fullmatch(name)) and name.split("/")[0] in top_names]
    writes = Counter(found.groups() for found in parts)
    write = max(writes, key=lambda each: (writes[each], -len(each[1])), default=None)
    return [*top_names, *(found[0] for found in parts if found.groups() == write)]
