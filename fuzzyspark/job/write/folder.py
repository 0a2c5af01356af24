"""An output that is a folder of files.

Beside `out` lies the work folder `.out.fuzzyspark`. It holds each run's staged rows and, for the instant
between the two renames of a swap, the previous result.
"""

import json
import posixpath
import uuid
from collections.abc import Sequence

from pyspark.sql import DataFrame

from fuzzyspark.job.read.sources import Input
from fuzzyspark.job.run import Run
from fuzzyspark.job.storage import child, holds, locate
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.job.write.target import Target

MANIFEST = "_FUZZYSPARK"  # lists what the job wrote into the folder
SUMMARY = "_summary.json"


class Folder(Target):
    def __init__(self, run: Run, key: str, output: Output) -> None:
        super().__init__(run, key, output)
        self.place = locate(run.spark, str(output.path))
        parent, name = posixpath.split(self.place.path)
        self._work = self.place.at(posixpath.join(parent, f".{name}.fuzzyspark"))
        self._previous = child(self._work, "previous")
        self._own = child(self._work, uuid.uuid4().hex)
        self._staged, self._claim = child(self._own, "rows"), child(self._own, "claim")

    def check(self, inputs: Sequence[Input]) -> None:
        for path in (path for each in inputs for path in each.paths):
            if holds(self.place, path) or holds(path, self.place):
                raise self.refusal(f"overlaps the input {path.path}; write somewhere else")
        self._restore()
        self._check_replaceable()
        self._claim.write(b"")

    def _restore(self) -> None:
        """Undo a swap that stopped half way."""
        if self._previous.exists() and not self.place.exists():
            self._previous.rename(self.place)

    def _check_replaceable(self) -> None:
        if not self.place.exists():
            return
        self.require_overwrite()
        if not self.place.is_folder():
            raise self.refusal("is a file that fuzzyspark did not write; remove it, or write somewhere else")
        manifest = child(self.place, MANIFEST)
        written = [MANIFEST, *json.loads(manifest.read())] if manifest.exists() else []
        # File managers and Hadoop's checksums leave these in any folder.
        foreign = [
            name
            for name in self.place.names()
            if name not in written and not name.endswith((".crc", ".DS_Store"))
        ]
        if foreign:
            raise self.refusal(
                f"holds {foreign[0]}, which fuzzyspark did not write; move it, or write somewhere else"
            )

    def stage(self, frame: DataFrame) -> None:
        self.writer(frame).save(self._staged.uri)

    def publish(self, summary: bytes) -> None:
        if not self._claim.exists():
            raise self.refusal("was published by another run in the meantime; run one at a time")
        self._check_replaceable()
        child(self._staged, SUMMARY).write(summary)
        child(self._staged, MANIFEST).write(json.dumps(self._staged.names()).encode())
        if self.place.exists():
            self._previous.delete()
            self.place.rename(self._previous)
        self._staged.rename(self.place)
        self._work.delete()  # with whatever killed runs have left

    def discard(self) -> None:
        self._restore()
        self._own.delete()
        if self._work.exists() and not self._work.names():
            self._work.delete()
